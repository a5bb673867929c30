/* Works out how far each stage runs behind the picture, and so how many rows of each plane must be kept. */
#include "engine/packed.h"

enum { MOST_LAG = 1 << 13 }; /* A ring's rows then fit int16. */

/* Gives a stage's border on an input, in the picture's steps. */
static int border_on(const picosr_stage *stage, const picosr_need *need) {
    return need->layout > 0 ? stage->border << need->halvings : 0;
}

/* Notes that a plane is read as far back as `behind` steps behind the picture, and `more` of its own rows. */
static void keep_until(picosr_need *need, int behind, int more) {
    need->kept = (int16_t)picosr_max(need->kept, ((behind - need->lag) >> need->halvings) + more);
}

static void add_planes(picosr_plan *plan, int count, int layout, int halvings, int lag) {
    const picosr_need need = {(int16_t)layout, (int16_t)halvings, (int16_t)lag, 0, 0};
    while (count--)
        plan->needs[plan->planes++] = need;
}

/* Describes a node's stage on the grid that its first input leads to. */
static int describe_node(const picosr_model *model, const picosr_plan *plan, const picosr_node *node,
                         int width, picosr_stage *stage) {
    if (node->stage >= picosr_header_of(model)->stages || node->inputs[0] >= plan->planes)
        return 0;
    int halvings = plan->needs[node->inputs[0]].halvings;
    if (!picosr_describe(model, node->stage, picosr_halved(width, halvings), stage))
        return 0;
    if (stage->finer)
        picosr_describe(model, node->stage, picosr_halved(width, ++halvings), stage);
    stage->halvings = halvings;
    return halvings <= PICOSR_MAX_HALVINGS;
}

static int add_node(picosr_plan *plan, const picosr_node *node, picosr_stage *stage) {
    for (int i = 0; i < stage->inputs; i++) {
        if (node->inputs[i] >= plan->planes)
            return 0;
        const picosr_need *need = plan->needs + node->inputs[i];
        if (need->layout != stage->takes[i] ||
            need->halvings != stage->halvings + (stage->coarser >> i & 1) - (stage->finer >> i & 1))
            return 0;
        stage->lag = picosr_max(stage->lag, need->lag + border_on(stage, need));
    }
    for (int i = 0; i < stage->inputs; i++) {
        picosr_need *need = plan->needs + node->inputs[i];
        keep_until(need, stage->lag + border_on(stage, need), stage->coarser >> i & 1);
        if (need->layout > 0)
            need->margin = (int16_t)picosr_max(need->margin, stage->margin);
    }
    if (plan->planes + stage->outputs > PICOSR_MAX_PLANES || stage->lag > MOST_LAG)
        return 0;
    add_planes(plan, stage->outputs, stage->makes, stage->halvings, stage->lag);
    stage->memory_size = (stage->memory_size + PICOSR_BLOCK - 1) / PICOSR_BLOCK * PICOSR_BLOCK;
    plan->stage_memory += stage->memory_size;
    plan->lag = picosr_max(plan->lag, stage->lag);
    return 1;
}

int picosr_make_plan(const picosr_model *model, int index, int width, picosr_plan *plan,
                     picosr_stage *stages) {
    const picosr_route route = plan->route = picosr_route_at(model, index);
    const picosr_node *nodes = picosr_nodes(model, index);
    plan->planes = plan->lag = 0;
    plan->stage_memory = 0;
    add_planes(plan, route.inputs, route.cell / picosr_pitch(route), 0, 0);

    for (int n = 0; n < route.nodes; n++) {
        picosr_stage unkept, *stage = stages ? stages + n : &unkept;
        if (!describe_node(model, plan, nodes + n, width, stage) || !add_node(plan, nodes + n, stage))
            return 0;
    }
    for (int channel = 0; channel < route.outputs; channel++) {
        const int plane = picosr_result_plane(&route, channel);
        if (plane >= plan->planes || plan->needs[plane].layout != route.zoom || plan->needs[plane].halvings)
            return 0;
        keep_until(plan->needs + plane, plan->lag, 0);
    }
    return 1;
}
