// Usage: picosr-check [SEED]. Prints a line for each kernel and instruction set, and exits with 1 on a
// mismatch.
#include <cstdio>
#include <cstdlib>

#include "check/check.h"

namespace picosr::check {
namespace {

std::vector<const Check *> &all_checks() {
    static std::vector<const Check *> checks;
    return checks;
}

bool passes(const Check &check, int level, unsigned seed) {
    for (int index = 0; index < check.cases; index++) {
        Random random(seed * 1000003 + index);
        try {
            check.run(level, random);
        } catch (const std::exception &error) {
            std::printf("%s %s FAILED in case %d of seed %u: %s\n", check.name, picosr_level_name(level),
                        index, seed, error.what());
            return false;
        }
    }
    std::printf("%s %s ok\n", check.name, picosr_level_name(level));
    return true;
}

} // namespace

Check::Check(const char *name, int cases, Case *run, bool (*applies)(int))
    : name(name), cases(cases), run(run), applies(applies) {
    all_checks().push_back(this);
}

} // namespace picosr::check

int main(int argc, char **argv) {
    using namespace picosr;
    const unsigned seed = argc > 1 ? unsigned(std::strtoul(argv[1], nullptr, 10)) : 0;
    bool passed = true;
    // With nothing to compare, the portable kernels still run, for the sanitizers' sake.
    for (int level = picosr_best_level() > 0; level <= picosr_best_level(); level++)
        for (const check::Check *check : check::all_checks())
            if (!check->applies || check->applies(level))
                passed &= check::passes(*check, level, seed);
    return passed ? 0 : 1;
}
