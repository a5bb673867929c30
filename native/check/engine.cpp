// Runs whole models through the public interface: against the portable kernels, and after damaging them.
#include "check/adapters.h"
#include "stages/mix/mix.h"

namespace picosr::check {
namespace {

// The network reads luma, or else the colours, and then gives each its own detail.
Bytes net_upscaler(Random &random) {
    const int colours = random.between(0, 1) ? 3 : 1, scale = random.between(1, 4);
    const int own = colours == 3 && scale <= 2 && random.between(0, 1), crisp = random.between(0, 1);
    Packer packer{colours};
    const int detail = own ? packer.add(random_net(3, 3 * scale * scale, random), {0, 1, 2})
                           : packer.add(random_net(1, scale * scale, random),
                                        {colours == 3 ? packer.add({LUMA}, {0, 1, 2}) : 0});
    std::vector<int> results;
    for (int c = 0; c < colours; c++)
        results.push_back(packer.add({ENLARGE, {scale, crisp, own * c, own * (2 - c)}}, {c, detail}));
    return packer.pack(picosr_format(colours), 1, scale, 0, results);
}

// The network reads the 2x2 cells of one channel, and the model enlarges by 1, 1.5 or 2.
Bytes cell_upscaler(Random &random) {
    const int colours = random.between(0, 1) ? 3 : 1, zoom = random.between(2, 4);
    Packer packer{colours};
    const int site = packer.add({SPLIT, {}, {}, 4}, {colours / 2});
    const int detail = packer.add(random_net(4, zoom * zoom, random), {site, site + 1, site + 2, site + 3});
    std::vector<int> results;
    for (int c = 0; c < colours; c++)
        results.push_back(
            packer.add({RESIZE, {zoom}, random.values<int8_t>(6 * zoom, -12, 32)}, {c, detail}));
    return packer.pack(picosr_format(colours), 2, zoom, random.between(0, 2), results);
}

// With two or four channels, the route takes alpha itself.
Bytes pixel_art(Random &random) {
    const int channels = random.between(1, 4), scale = random.between(2, 4);
    Packer packer{channels};
    std::vector<int> inputs, results;
    for (int c = 0; c < channels; c++)
        inputs.push_back(c), results.push_back(channels + c);
    packer.add({CORNERS, {scale, channels, random.between(0, 1)}, {}, channels}, inputs);
    return packer.pack(picosr_format(channels), 1, scale, 0, results);
}

// Luma guides the colours, whose network has a gate as its last output.
Bytes guided_upscaler(Random &random) {
    const int scale = random.between(1, 4), rows = scale * scale;
    Packer packer{3};
    const int slope = packer.add({GUIDE, {}, {}, 4}, {0, 1, 2});
    const int luma = packer.add(random_net(1, rows, random), {0});
    const int cb = packer.add(random_net(2, rows + 1, random), {1, slope + 2}),
              cr = packer.add(random_net(2, rows + 1, random), {2, slope + 3});
    const int detail =
        packer.add({TINT, {scale, random.between(0, 1)}, {}, 3}, {slope, slope + 1, luma, cb, cr});
    std::vector<int> results;
    for (int c = 0; c < 3; c++)
        results.push_back(packer.add({ENLARGE, {scale, 1}}, {c, detail + c}));
    return packer.pack(PICOSR_RGB, 1, scale, 0, results);
}

Bytes net_demosaicer(Random &random) {
    Packer packer{4};
    const uint8_t corrects = uint8_t(random.between(0, 1));
    const int detail = packer.add(random_net(4, 8 + 4 * corrects, random), {0, 1, 2, 3});
    const int red = packer.add({FILL, {corrects}, {}, 3}, {0, 1, 2, 3, detail});
    return packer.pack(PICOSR_RGGB, 2, 2, 0, {red, red + 1, red + 2});
}

// The colours are corrected before the luma network runs, and both networks are blended.
Bytes adaptive_upscaler(Random &random) {
    const int scale = random.between(1, 2);
    Packer packer{3};
    const int luma = packer.add({LUMA}, {0, 1, 2}), cb = packer.add({COLOUR, {0}, {}, 2}, {0, 2, luma});
    const int correction = packer.add(random_net(3, 2, random), {luma, cb, cb + 1});
    const int red = packer.add({COLOUR, {2}, {0, 0}, 3}, {cb, cb + 1, correction, 0, 1, 2});
    const int detail = packer.add(random_net(1, scale * scale, random), {luma});
    std::vector<int> results;
    for (int c = 0; c < 3; c++)
        results.push_back(packer.add({ENLARGE, {scale}}, {red + c, detail}));

    RandomAdapter adapter(random);
    adapter.put({3, 3}); // There are three blends, and the first is the share of stage 3.
    adapter.dense(PICOSR_TRAITS, 2);
    for (const uint8_t index : {2, 4}) {
        adapter.put({index});
        adapter.blend(packer.stages[index]);
    }
    return packer.pack(PICOSR_RGB, 1, scale, 0, results, adapter.bytes);
}

Stage random_mix(int outputs, bool adds_detail, Random &random) {
    Stage mix{
        MIX, {outputs, adds_detail, !adds_detail}, random.values<int8_t>(1, 0, PICOSR_MOST_CLIPPED), outputs};
    for (int i = 0; i < 9; i++)
        mix.append({int8_t(random.between(-128, 127)), int8_t(random.between(-90, 90))});
    return mix;
}

// One network runs at each size of a pyramid, from the smallest, and is blended for each.
Bytes denoiser(Random &random) {
    const int sizes = random.between(1, PICOSR_MAX_HALVINGS + 1);
    const Stage net = random_net(3, 3, random);
    Packer packer{3};
    const int first = packer.add(random_mix(3, false, random), {0, 1, 2});
    for (int c = 0; c < 3 * (sizes - 1); c++)
        packer.add({SHRINK}, {first + c});
    Bytes networks;
    int cleaned = 0;
    for (int size = sizes - 1; size >= 0; size--) {
        const int own = first + 3 * size, given = cleaned ? packer.planes : own;
        for (int c = 0; cleaned && c < 3; c++)
            packer.add({LIFT}, {own + c, own + 3 + c, cleaned + c});
        networks.insert(networks.begin(), uint8_t(packer.stages.size()));
        const int detail = packer.add(net, {given, given + 1, given + 2});
        cleaned = packer.add(random_mix(3, true, random), {given, given + 1, given + 2, detail});
    }

    RandomAdapter adapter(random);
    adapter.put({0, 0, uint8_t(sizes)}); // There is no other blend, and any noise will do.
    adapter.put(networks);
    adapter.put({1, uint8_t(packer.stages.size() - 1)});
    adapter.blend(net);
    return packer.pack(PICOSR_RGB, 1, 1, 0, {cleaned, cleaned + 1, cleaned + 2}, adapter.bytes);
}

template <bool Small> Bytes lut_upscaler(Random &random) {
    const int scale = random.between(1, 4);
    Packer packer{1};
    const int plane = random.between(0, 1) ? packer.add(random_lut(1, false, 1, Small, random), {0}) : 0;
    return packer.pack(PICOSR_GREY, 1, scale, 0,
                       {packer.add(random_lut(scale, true, 1, Small, random), {plane})});
}

// The estimates come from a table of cells or from an enlarged plane, and one of them is refined.
template <bool Small> Bytes lut_demosaicer(Random &random) {
    Packer packer{4};
    const int enlarged = packer.add(random_lut(2, true, 1, true, random), {random.between(0, 3)});
    const int rough =
        Small
            ? enlarged
            : packer.add({CELLS, {}, random.values<int8_t>(12 * picosr_lut_rows(4), -9, 9), 3}, {0, 1, 2, 3});
    const int refined = packer.add(random_lut(1, true, 2, true, random), {rough});
    const int red = packer.add({KEEP, {}, {}, 3}, {0, 1, 2, 3, rough, enlarged, refined, rough});
    return packer.pack(PICOSR_RGGB, 2, 2, random.between(0, 3), {red, red + 1, red + 2});
}

void expect_ok(picosr_status status) {
    if (status != PICOSR_OK)
        throw std::runtime_error(picosr_message(status));
}

// Flattens parts of a picture, so that a network with exits gathers the rest.
void add_flat_columns(Bytes &image, int row, Random &random) {
    for (int at = 0, period = random.between(8, 90), flat = random.between(0, period); at < int(image.size());
         at++)
        if (at % row % period < flat)
            image[at] = 0;
}

// Makes runs of one channel clear or opaque, some of them many rows long.
void add_level_runs(Bytes &image, size_t channels, size_t at, int width, Random &random) {
    while (at < image.size()) {
        const int kind = random.between(0, 2);
        for (int n = random.between(1, random.between(0, 5) ? 9 : 30 * width); n-- && at < image.size();
             at += channels)
            image[at] = kind == 2 ? image[at] : uint8_t(255 * kind);
    }
}

// Every array has its exact size, so that a sanitizer sees any access past it.
void compare_levels(picosr_model model, int level, Random &random) {
    Bytes adapted[2];
    if (const size_t size = picosr_adapt_size(&model)) {
        const int width = random.between(1, 80), height = random.between(1, 70),
                  strength = random.between(1, 256);
        const auto source = picosr_source(random.between(0, 4));
        Bytes image = random.values<uint8_t>(3 * width * height, 0, random.between(1, 255));
        const picosr_picture picture{image.data(), width, height, PICOSR_RGB, 3 * width, 3, 1};
        picosr_model made[2] = {model, model};
        for (int i = 0; i < 2; i++) {
            picosr_traits traits;
            adapted[i].resize(size);
            made[i].level = i * level;
            expect_ok(picosr_estimate(made + i, &picture, source, height, &traits, adapted[i].data(), size));
            expect_ok(picosr_adapt(made + i, &traits, strength, made + i, adapted[i].data(), size));
        }
        const size_t length = picosr_value(picosr_header_of(made)->size);
        expect_equal(Bytes(made[0].packed, made[0].packed + length),
                     Bytes(made[1].packed, made[1].packed + length), "weights");
        model = made[0];
    }
    Bytes prepared(picosr_prepared_size(&model));
    expect_ok(picosr_prepare(&model, prepared.data(), prepared.size()));
    for (const picosr_format format :
         {PICOSR_GREY, PICOSR_RGB, random.between(0, 1) ? PICOSR_RGBA : PICOSR_GREY_ALPHA,
          picosr_format(PICOSR_RGGB + 4 * random.between(0, 3))}) {
        const int least = 1 + model.demosaics, channels = picosr_channels(format),
                  colours = model.demosaics ? 3 : channels;
        const bool is_tall =
            (picosr_has_alpha(format) || picosr_border(&model) > 20) && !random.between(0, 3);
        const int height = random.between(least, is_tall ? 70 : 8),
                  width = random.between(least, height <= 8 && random.between(0, 3) ? 140 * least : 3);
        const int start = random.between(0, height - 1), stop = random.between(start + 1, height);
        const auto enlarged = [&](int side) { return picosr_result_side(&model, side); };
        const int order = random.between(0, 1) ? 1 : -1, row = enlarged(width) * colours;
        if (!picosr_buffer_size(&model, width, format))
            continue;
        Bytes image = random.values<uint8_t>(height * width * channels, 0, random.between(1, 255)), out[2];
        if (random.between(0, 1))
            add_flat_columns(image, width * channels, random);
        if (picosr_has_alpha(format))
            add_level_runs(image, channels, order < 0 ? 0 : channels - 1, width, random);
        const picosr_picture in{
            &image[order < 0 ? channels - 1 : 0], width, height, format, width * channels, channels, order};
        for (int i = 0; i < 2; i++) { // The portable kernels do the whole picture, and the others one band.
            const int top = i ? start : 0, bottom = i ? stop : height;
            model.level = i * level;
            Bytes buffer(picosr_buffer_size(&model, width, format), uint8_t(i));
            out[i].resize((enlarged(bottom) - enlarged(top)) * row);
            const picosr_picture to{&out[i][order < 0 ? colours - 1 : 0],
                                    enlarged(width),
                                    (enlarged(bottom) - enlarged(top)),
                                    picosr_format(colours),
                                    row,
                                    colours,
                                    order};
            expect_ok(picosr_run(&model, &in, top, bottom, &to, buffer.data(), buffer.size()));
        }
        expect_equal(Bytes(out[0].begin() + enlarged(start) * row, out[0].begin() + enlarged(stop) * row),
                     out[1], "output");
    }
}

template <Bytes Make(Random &)> void check_model(int level, Random &random) {
    const Bytes packed = Make(random);
    picosr_model model;
    expect_ok(picosr_open(&model, packed.data(), packed.size()));
    compare_levels(model, level, random);
}

// Any damage must be refused. Damage behind a mended checksum must be refused too, or else run like any
// model.
void check_damage(int level, Random &random) {
    constexpr Bytes (*makers[])(Random &) = {
        net_upscaler,      net_demosaicer, lut_upscaler<true>, lut_demosaicer<true>,
        adaptive_upscaler, cell_upscaler,  pixel_art,          guided_upscaler,
        denoiser};
    const Bytes sound = makers[random.between(0, int(std::size(makers)) - 1)](random);
    // Most damage goes where sizes are kept: the header, the start of the adapter or of its dense layers, and
    // the end.
    const int adapter = int(picosr_value(reinterpret_cast<const picosr_header *>(sound.data())->adapter)),
              whole = int(sound.size());
    const int dense = adapter < whole ? adapter + 8 + int(picosr_value(&sound[adapter + 4])) : 0;
    const int spans[][2] = {{0, 250},      {0, 250}, {0, 250}, {0, whole}, {adapter - 150, adapter + 7},
                            {dense, dense}};
    for (int trial = 0; trial < 60; trial++) {
        const int size = random.between(0, 9)
                             ? int(sound.size())
                             : random.between(0, random.between(0, 1) ? 200 : int(sound.size()));
        Bytes packed(sound.begin(), sound.begin() + std::min<size_t>(size, sound.size()));
        for (int count = packed.empty() ? 0 : random.between(1, 3); count--;) {
            const int *span = spans[random.between(0, 5)];
            const int at = std::clamp(random.between(span[0], span[1]), 0, int(packed.size()) - 1);
            packed[at] =
                uint8_t(random.between(0, 1) ? packed[at] + random.between(-2, 2) : random.between(0, 255));
        }
        picosr_model model;
        if (packed != sound && picosr_open(&model, packed.data(), packed.size()) == PICOSR_OK)
            throw std::runtime_error("a damaged model was opened");
        if (packed.size() >= sizeof(picosr_header))
            picosr_seal(packed.data(), packed.size());
        if (picosr_open(&model, packed.data(), packed.size()) == PICOSR_OK &&
            picosr_header_of(&model)->padding < 9 && !random.between(0, 3))
            compare_levels(model, level, random);
    }
}

const Check upscale("net_upscale", 40, check_model<net_upscaler>),
    demosaic("net_demosaic", 20, check_model<net_demosaicer>);
const Check lut("lut", 80, check_model<lut_upscaler<false>>),
    cells("lut_demosaic", 10, check_model<lut_demosaicer<false>>);
const Check by_cells("net_cells", 30, check_model<cell_upscaler>);
const Check corners("pixel_art", 40, check_model<pixel_art>);
const Check guided("net_guided", 30, check_model<guided_upscaler>);
const Check adaptive("adaptive", 10, check_model<adaptive_upscaler>);
const Check pyramid("denoiser", 30, check_model<denoiser>);
const Check damage("damaged_models", 60, check_damage);

} // namespace
} // namespace picosr::check
