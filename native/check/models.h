// Random packed stages of every kind, and a way to pack them.
#pragma once

#include <cstring>

#include "check/check.h"
#include "engine/packed.h"
#include "stages/lut/lut.h"
#include "stages/net/net.h"

namespace picosr::check {

using Bytes = std::vector<uint8_t>;
enum Kind {
    LUMA = 1,
    NET,
    ENLARGE,
    FILL,
    LUT,
    CELLS,
    KEEP,
    COLOUR,
    SPLIT,
    RESIZE,
    GUIDE,
    TINT,
    CORNERS,
    MIX,
    SHRINK,
    LIFT
};

struct Stage {
    Kind kind;
    std::vector<int> sizes = {};
    std::vector<int8_t> data = {};
    int outputs = 1;

    void append(const std::vector<int8_t> &values) { data.insert(data.end(), values.begin(), values.end()); }
};

// Loud weights reach every wrap and saturation. Quiet ones keep the state alive to the last layer.
inline Stage random_net(int planes, int outputs, Random &random, bool sparse_tail = true) {
    // A deep network copies its states below the picture.
    const int deep = !random.between(0, 9), loud = random.between(0, 1);
    const int channels = deep ? 8 : 8 * random.between(1, 6), layers = deep ? 26 : random.between(1, 4);
    Stage net{NET, {planes, channels, layers, outputs, random.between(0, 1)}};
    // The vector kernels leave out taps that no filter uses, so some are zeroed.
    const auto filters = [&](int count, int taps, int quiet, bool sparse = true) {
        const int most = loud ? PICOSR_NET_MAX_WEIGHT : quiet, odds = sparse ? random.between(-2, 4) : 0;
        auto weights = random.values<int8_t>(count * taps, -most, most);
        for (int tap = 0; tap < taps; tap++)
            for (int i = random.between(0, 3) < odds ? 0 : count; i < count; i++)
                weights[i * taps + tap] = 0;
        net.append(weights);
    };
    net.append(random.values<int8_t>(layers * channels * channels * PICOSR_NET_LEVELS, loud ? -128 : -8,
                                     loud ? 127 : 8));
    filters(channels, planes * 9, 4);
    filters(outputs, channels, 8, sparse_tail);
    filters(outputs, planes * PICOSR_NET_TAPS, 2);
    // Channels that never shift stay gathered through layers that have the same exit.
    const int shifting = random.between(0, 1) ? random.between(1, channels / 2) : channels;
    for (int layer = 0; layer < layers; layer++) {
        net.append(random.values<int8_t>(2 * shifting, -1, 1));
        net.append(std::vector<int8_t>(2 * (channels - shifting)));
    }
    net.append(random.values<int8_t>(2 * PICOSR_NET_LEVELS, 0, 127));
    const int highest = random.between(0, 1) ? 127 : 12;
    for (int layer = 0; net.sizes[4] && layer < layers; layer++)
        net.data.push_back(layer && random.between(0, 2) ? net.data.back()
                                                         : int8_t(random.between(0, highest)));
    return net;
}

// A pattern is random offsets, or a square whose turns merge, anywhere and in any order.
inline Stage random_lut(int scale, bool last, int zoom, bool small, Random &random) {
    const int interval = small ? 6 : random.between(0, 3) ? random.between(5, 6) : 4;
    const int count = random.between(1, !small && interval == 6 ? PICOSR_LUT_MAX_PATTERNS : 3);
    const int reach = random.between(0, 3) ? 2 : PICOSR_LUT_MAX_REACH;
    Stage lut{LUT, {interval, scale, last, count, zoom}, random.values<int8_t>(8 * count, -reach, reach)};
    for (int p = 0; p < count; p++) {
        const int side = random.between(0, reach), first = random.between(0, 3);
        const int top = random.between(-reach, reach - side), left = random.between(-reach, reach - side);
        for (int k = 4 * random.between(0, 1); k < 4; k++) {
            lut.data[8 * p + 2 * k] = int8_t(top + (k + first) / 2 % 2 * side);
            lut.data[8 * p + 2 * k + 1] = int8_t(left + (k + first) % 2 * side);
        }
    }
    // The ranges give all values, pixels that are rarely clipped, and the sums most likely to overflow.
    constexpr int ranges[][2] = {{-128, 127}, {0, 63}, {0, 63}, {0, 63}, {-128, -128}, {126, 127}};
    const int *range = ranges[random.between(0, last ? 5 : 0)];
    lut.append(
        random.values<int8_t>(size_t(count) * picosr_lut_rows(interval) * scale * scale, range[0], range[1]));
    return lut;
}

inline void put_number(picosr_number to, size_t value) {
    for (int i = 0; i < 4; i++)
        to[i] = uint8_t(value >> 8 * i);
}

// Builds a model of one route, with a stage for each node.
struct Packer {
    int add(Stage stage, std::vector<int> inputs) {
        picosr_node node{uint8_t(stages.size()), {}};
        std::copy(inputs.begin(), inputs.end(), node.inputs);
        nodes.push_back(node);
        planes += stage.outputs;
        stages.push_back(std::move(stage));
        return planes - stages.back().outputs;
    }

    // The route of a model with an adapter serves only once the model has been adapted.
    Bytes pack(picosr_format takes, int cell, int zoom, int padding, std::vector<int> results,
               const Bytes &adapter = {}) const {
        picosr_header header{};
        std::memcpy(header.magic, "picosr\r\n", sizeof header.magic);
        header.version[0] = PICOSR_VERSION, header.routes = 1;
        header.padding = uint8_t(padding), header.stages = uint8_t(stages.size());
        picosr_route route{};
        route.takes = takes,
        route.when = adapter.size() ? ~(1 << PICOSR_NOT_ADAPTED | 1 << PICOSR_LUMA_ADAPTED) & 31 : 7;
        route.cell = uint8_t(cell), route.zoom = uint8_t(zoom), route.nodes = uint8_t(nodes.size());
        route.inputs = uint8_t(takes == PICOSR_RGGB ? 4 : picosr_channels(takes));
        route.outputs = uint8_t(results.size());
        for (size_t i = 0; i < sizeof route.results; i++)
            route.results[i] = uint8_t(i < results.size() ? results[i] : 0);
        Bytes packed;
        const auto append = [&](const void *from, size_t size) {
            packed.insert(packed.end(), (const uint8_t *)from, (const uint8_t *)from + size);
        };
        append(&header, sizeof header);
        append(&route, sizeof route);
        size_t offset =
            packed.size() + stages.size() * sizeof(picosr_record) + nodes.size() * sizeof(picosr_node);
        for (const Stage &stage : stages) {
            picosr_record record{uint8_t(stage.kind), {}, {}, {}};
            std::copy(stage.sizes.begin(), stage.sizes.end(), record.sizes);
            put_number(record.offset, offset), put_number(record.size, stage.data.size());
            append(&record, sizeof record);
            offset += stage.data.size();
        }
        append(nodes.data(), nodes.size() * sizeof(picosr_node));
        for (const Stage &stage : stages)
            append(stage.data.data(), stage.data.size());
        put_number(reinterpret_cast<picosr_header *>(packed.data())->adapter, packed.size());
        packed.insert(packed.end(), adapter.begin(), adapter.end());
        picosr_seal(packed.data(), packed.size());
        return packed;
    }

    int planes;
    std::vector<Stage> stages = {};
    std::vector<picosr_node> nodes = {};
};

} // namespace picosr::check
