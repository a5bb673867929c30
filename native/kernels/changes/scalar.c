#include "kernels/changes/changes.h"

#include "engine/stage.h"

#include <string.h>

static int least(int a, int b) { return a < b ? a : b; }

/* A tile whose box has reached all its edges is not read again, so a frame that changes everywhere is cheap.
 */
static void compare_row(const picosr_plane_pair *p, int y, int last_row, picosr_box *box) {
    const uint8_t *a = p->samples[0] + y * p->row[0], *b = p->samples[1] + y * p->row[1];
    const int side = PICOSR_CHANGE_TILE / p->across, top = y * p->down;
    if (!memcmp(a, b, (size_t)p->width * p->bytes))
        return;
    for (int x = 0; x < p->width; x += side, box++) {
        const int end = least(x + side, p->width);
        int first = x * p->bytes, last = end * p->bytes - 1;
        const int is_full = box->left <= x * p->across && box->right >= end * p->across && box->top <= top &&
                            box->bottom > last_row * p->down;
        if (is_full || !memcmp(a + first, b + first, (size_t)(last + 1 - first)))
            continue;
        while (first < last && a[first] == b[first])
            first++;
        while (first < last && a[last] == b[last])
            last--;
        box->left = least(box->left, first / p->bytes * p->across);
        box->right = picosr_max(box->right, (last / p->bytes + 1) * p->across);
        box->top = least(box->top, top);
        box->bottom = picosr_max(box->bottom, top + p->down);
    }
}

void picosr_find_changes(const picosr_plane_pair *planes, picosr_box *boxes, int tiles_across) {
    const int side = PICOSR_CHANGE_TILE / planes->down;
    for (int top = 0; top < planes->height; top += side, boxes += tiles_across) {
        const int last = least(top + side, planes->height) - 1;
        compare_row(planes, last, last, boxes);
        for (int y = top; y < last; y++)
            compare_row(planes, y, last, boxes);
    }
}
