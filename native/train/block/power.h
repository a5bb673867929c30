// Logarithms and powers of 2 for the power activation, to about five digits, in a form that vectorises.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>

namespace picosr::adder_block {
namespace {

template <class To, class From> inline To same_bits(From from) {
    To to;
    std::memcpy(&to, &from, sizeof to);
    return to;
}

// The exponent is taken out so that the rest lies within a factor of sqrt 2 of 1, where the series is short.
inline float log2_of(float positive) {
    const int32_t bits = same_bits<int32_t>(positive), exponent = (bits - 0x3f3504f3) >> 23;
    const float rest = same_bits<float>(bits - exponent * (1 << 23)), t = (rest - 1) / (rest + 1);
    return float(exponent) + t * (2.8853901f + t * t * (0.9617967f + t * t * 0.5770780f));
}

// The result is held to 2^-100..2^20.
inline float exp2_of(float exponent) {
    const float held = std::min(std::max(-100.f, exponent), 20.f);
    const int32_t biased = int32_t(held + 127.5f);
    const float f = held - float(biased - 127);
    return same_bits<float>(biased << 23) *
           (1 + f * (0.6931472f + f * (0.2402265f + f * (0.0555041f + f * 0.0096181f))));
}

} // namespace
} // namespace picosr::adder_block
