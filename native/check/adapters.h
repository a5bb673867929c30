// Random adapters, laid out as adapt/adapter.h says.
#pragma once

#include "adapt/adapter.h"
#include "check/models.h"

namespace picosr::check {

// It begins with an estimator. The caller adds the blends.
struct RandomAdapter {
    explicit RandomAdapter(Random &random) : random(random) {
        const Stage estimator = random_net(1, random.between(1, 16), random);
        bytes.assign(estimator.sizes.begin(), estimator.sizes.end());
        bytes.resize(9);
        put_number(&bytes[5], estimator.data.size());
        put(Bytes(estimator.data.begin(), estimator.data.end()));
        const int inputs = estimator.sizes[3] + PICOSR_MEASURES, units = dense(inputs, random.between(2, 50)),
                  hidden = dense(std::min(128, 2 * units - 2 + inputs), random.between(1, 128));
        dense(hidden, hidden);
        for (int source = 0; source < 5; source++)
            dense(hidden, PICOSR_TRAITS);
        noise(101);
    }

    void put(const Bytes &more) { bytes.insert(bytes.end(), more.begin(), more.end()); }
    void noise(size_t size) { put(random.values<uint8_t>(size, 0, 255)); }

    int dense(int inputs, int outputs) {
        put({uint8_t(outputs)});
        noise(2 * outputs * (inputs + 1));
        return outputs;
    }

    // Adds the layers and the directions that blend a network.
    void blend(const Stage &net) {
        dense(PICOSR_TRAITS, 1);
        const int directions = dense(dense(PICOSR_TRAITS, random.between(1, 9)), random.between(1, 8));
        noise(directions *
              (net.data.size() - (2 * net.sizes[1] + net.sizes[4]) * net.sizes[2] - 2 * PICOSR_NET_LEVELS));
    }

    Random &random;
    Bytes bytes;
};

} // namespace picosr::check
