/* Works out how far each stage runs behind the picture, and so how many rows of each plane must be kept. */
#include "engine/packed.h"

static int border_on(const picosr_stage *stage, int input) {
    return stage->takes[input] > 0 ? stage->border : 0;
}

/* Notes that a plane is read as far back as `behind` steps behind the picture. */
static void keep_until(picosr_need *need, int behind) {
    need->kept = (int16_t)picosr_max(need->kept, behind - need->lag);
}

static void add_planes(picosr_plan *plan, int count, int layout, int lag) {
    const picosr_need need = {(int16_t)layout, (int16_t)lag, 0, 0};
    while (count--)
        plan->needs[plan->planes++] = need;
}

static int add_node(picosr_plan *plan, const picosr_node *node, picosr_stage *stage) {
    for (int i = 0; i < stage->inputs; i++) {
        if (node->inputs[i] >= plan->planes || plan->needs[node->inputs[i]].layout != stage->takes[i])
            return 0;
        stage->lag = picosr_max(stage->lag, plan->needs[node->inputs[i]].lag + border_on(stage, i));
    }
    for (int i = 0; i < stage->inputs; i++) {
        picosr_need *need = plan->needs + node->inputs[i];
        keep_until(need, stage->lag + border_on(stage, i));
        if (need->layout > 0)
            need->margin = (int16_t)picosr_max(need->margin, stage->margin);
    }
    if (plan->planes + stage->outputs > PICOSR_MAX_PLANES)
        return 0;
    add_planes(plan, stage->outputs, stage->makes, stage->lag);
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
    add_planes(plan, route.inputs, route.cell / picosr_pitch(route), 0);

    for (int n = 0; n < route.nodes; n++) {
        picosr_stage unkept, *stage = stages ? stages + n : &unkept;
        if (nodes[n].stage >= picosr_header_of(model)->stages ||
            !picosr_describe(model, nodes[n].stage, width, stage) || !add_node(plan, nodes + n, stage))
            return 0;
    }
    for (int channel = 0; channel < route.outputs; channel++) {
        const int plane = picosr_result_plane(&route, channel);
        if (plane >= plan->planes || plan->needs[plane].layout != route.zoom)
            return 0;
        keep_until(plan->needs + plane, plan->lag);
    }
    return 1;
}
