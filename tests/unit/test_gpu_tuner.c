// The search, its cache and the length of launches, on a GPU whose speeds the test lays down.
#include "backends/gpu/cache.h"
#include "backends/gpu/ranking.h"
#include "backends/gpu/tuner.h"
#include "core/shape.h"
#include "support/embedded.h"
#include "support/text.h"
#include "tests/support/pretend_gpu.h"

#include <glob.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#undef fail
#include <cmocka.h>

static PretendGpu pretend;
static KernelSet eager_set; // searches even for small products, which keeps the tests quick
static Error error;
static char folder[64];

static void restart(void) {
    pretend_close(&pretend);
    assert_int_equal(pretend.buffers, 0);
    pretend_open(&pretend);
    eager_set = gpu_kernel_set;
    eager_set.tiny_flops = 1e4;
    pretend.gpu.kernel_set = &eager_set;
    tuner_begin(&pretend.gpu);
}

// Returns their number, and the last one's path.
static size_t cache_files(const char *pattern, char path[PATH_MAX]) {
    glob_t found;
    text_format(path, PATH_MAX, "%s/%s", folder, pattern);
    if (glob(path, 0, NULL, &found) != 0) {
        return 0;
    }
    const size_t count = found.gl_pathc;
    text_copy(path, PATH_MAX, found.gl_pathv[count - 1]);
    globfree(&found);
    return count;
}

static int set_up(void **state) {
    (void)state;
    text_copy(folder, sizeof folder, "/tmp/fp16bench-test-XXXXXX");
    assert_non_null(mkdtemp(folder));
    pretend_open(&pretend);
    restart();
    return setenv("FP16BENCH_CACHE_DIR", folder, 1);
}

static int tear_down(void **state) {
    char path[PATH_MAX];
    (void)state;
    restart();
    while (cache_files("*/*", path) > 0 || cache_files("*", path) > 0) {
        assert_int_equal(remove(path), 0);
    }
    return rmdir(folder);
}

static GpuProduct product_from(Workload workload, const char *text, Precision precision) {
    static char nowhere;
    const Address address = {&nowhere, 0};
    Job job = {.precision = precision, .inputs = {address, address}, .outputs = {address}};
    assert_true(shape_parse(workload, text, &job.shape, &error));
    return gpu_product_of(&job);
}

static bool try_to_choose(const char *shape, KernelChoice *choice) {
    const GpuProduct product = product_from(WORKLOAD_GEMM, shape, PRECISION_FP32);
    return tuner_choose(&pretend.gpu, &product, choice, &error);
}

static KernelChoice choose(const char *shape) {
    KernelChoice choice;
    if (!try_to_choose(shape, &choice)) {
        fail_msg("%s", error.message);
    }
    return choice;
}

static bool is_favourite(const KernelTile *tile) {
    return tile->rows == 32 && tile->columns == 32;
}

static bool is_any(const KernelTile *tile) {
    return tile != NULL;
}

static double favouring(const KernelTile *tile) {
    return is_favourite(tile) ? 1 : 10;
}

static void the_fastest_wins_and_is_remembered(void **state) {
    (void)state;
    assert_false(is_favourite(choose("64x64x16").tile));
    char path[PATH_MAX];
    assert_int_equal(cache_files("*", path), 1);
    assert_int_equal(remove(path), 0);

    restart();
    pretend.slowness = favouring;
    const KernelChoice first = choose("64x64x16");
    assert_true(is_favourite(first.tile));
    assert_int_equal(first.origin, ORIGIN_TUNED);
    assert_float_equal(first.rate / pretend.rate, 1, 1e-3);
    assert_in_range(pretend.compiles, 2, 6);

    restart();
    assert_ptr_equal(choose("64x64x16").tile, first.tile);
    assert_ptr_equal(choose("61x60x20").tile, first.tile);
    assert_int_equal(pretend.launches, 0);
    assert_int_equal(pretend.compiles, 1);
}

static void a_baselines_kernel_is_chosen_again_unless_it_is_gone(void **state) {
    (void)state;
    const KernelChoice before = choose("64x64x16");
    char algorithm[128];
    text_format(algorithm, sizeof algorithm, "%s (partly tuned)", choice_name(&before).text);
    assert_false(is_favourite(before.tile));
    char path[PATH_MAX];
    assert_int_equal(cache_files("*", path), 1);
    assert_int_equal(remove(path), 0);

    restart();
    pretend.slowness = favouring;
    const GpuProduct product = product_from(WORKLOAD_GEMM, "64x64x16", PRECISION_FP32);
    tuner_repeat(&pretend.gpu, &product, "", algorithm);
    const KernelChoice again = choose("64x64x16");
    assert_ptr_equal(again.tile, before.tile);
    assert_int_equal(again.origin, ORIGIN_REPEATED);
    assert_true(again.rate > 0);
    assert_int_equal(pretend.compiles, 1);

    tuner_begin(&pretend.gpu);
    assert_true(is_favourite(choose("64x64x16").tile));
    tuner_repeat(&pretend.gpu, &product, "",
                 "tiles 7x7x7 registers=1x1 threads=49 lanes=1 (tuned)");
    assert_int_equal(choose("64x64x16").origin, ORIGIN_TUNED);
}

static void another_driver_or_precision_is_searched_anew(void **state) {
    char path[PATH_MAX];
    KernelChoice choice = choose("64x64x16");
    (void)state;
    const size_t effort = pretend.launches;
    const GpuProduct halves = product_from(WORKLOAD_GEMM, "64x64x16", PRECISION_FP16_ACC32);
    assert_true(tuner_choose(&pretend.gpu, &halves, &choice, &error));
    assert_int_equal(pretend.launches, 2 * effort);
    restart();
    pretend.device.info.driver_version[0] = '2';
    choose("64x64x16");
    assert_int_equal(cache_files("tuning-*", path), 3);
}

static void a_wrong_candidate_cannot_win(void **state) {
    char path[PATH_MAX];
    KernelChoice choice;
    (void)state;
    pretend.slowness = favouring;
    pretend.is_wrong = is_favourite;
    choice = choose("64x64x16");
    assert_false(is_favourite(choice.tile));
    assert_int_equal(choice.origin, ORIGIN_PARTLY_TUNED);
    assert_int_equal(cache_files("*", path), 0);

    restart();
    pretend.is_wrong = is_any;
    assert_false(try_to_choose("64x64x16", &choice));
    assert_int_equal(error.status, STATUS_WRONG);
}

static void a_failed_build_leaves_its_log(void **state) {
    char path[PATH_MAX];
    KernelChoice choice;
    size_t bytes;
    (void)state;
    pretend.fails_to_build = is_any;
    assert_false(try_to_choose("2x2x2", &choice));
    assert_false(try_to_choose("2x2x2", &choice));
    assert_int_equal(pretend.compiles, 1);
    assert_int_equal(error.status, STATUS_ERROR);
    assert_int_equal(cache_files("build-*.log", path), 1);
    assert_non_null(strstr(error.message, path));
    char *log = cache_read(strrchr(path, '/') + 1, &bytes);
    assert_non_null(strstr(log, "the compiler's own words"));
    free(log);
}

static void kernels_too_large_for_the_device_are_passed_over(void **state) {
    (void)state;
    pretend.most_threads = 8;
    assert_int_equal(choose("64x64x16").tile->threads, 8);
    assert_int_equal(choose("2x2x2").tile->threads, 8);
    restart();
    pretend.gpu.limits.most_threads = 1;
    assert_int_equal(choose("64x64x16").tile->threads, 1);
    restart();
    pretend.slowness = favouring;
    pretend.fails_to_start = is_favourite;
    assert_false(is_favourite(choose("64x64x16").tile));
}

static unsigned sums_of(const KernelTile *tile) {
    return tile->thread_rows * tile->thread_columns;
}

static double spilling(const KernelTile *tile) {
    return sums_of(tile) > 16 ? 100 : 1;
}

static double needing_large_blocks(const KernelTile *tile) {
    return sums_of(tile) < 64 ? 100 : 1;
}

static void every_class_of_registers_is_timed(void **state) {
    (void)state;
    pretend.slowness = spilling;
    assert_in_range(sums_of(choose("512x512x2").tile), 1, 16);
    restart();
    pretend.gpu.limits.units = 512;
    pretend.slowness = needing_large_blocks;
    assert_int_equal(sums_of(choose("128x128x8").tile), 64);
}

static bool has_a_large_group(const KernelTile *tile) {
    return tile->threads >= 128;
}

static bool has_several_warps(const KernelTile *tile) {
    return tile->threads > 32;
}

static void a_refused_launch_means_that_the_tile_does_not_fit(void **state) {
    char path[PATH_MAX];
    (void)state;
    pretend.fails_to_start = has_a_large_group;
    const KernelChoice searched = choose("512x512x2");
    assert_int_equal(searched.tile->threads, 64);
    assert_int_equal(searched.origin, ORIGIN_TUNED);
    assert_int_equal(cache_files("tuning-*", path), 1);

    restart();
    pretend.gpu.kernel_set = &gpu_kernel_set;
    pretend.gpu.limits.may_refuse_launch = true;
    pretend.fails_to_start = has_several_warps;
    const KernelChoice guessed = choose("64x64x16");
    assert_in_range(guessed.tile->threads, 2, 32);
    assert_ptr_equal(choose("64x64x16").tile, guessed.tile);
    assert_int_equal(pretend.launches, 1);
}

static bool is_narrow(const KernelTile *tile) {
    return tile->columns == 4;
}

static void a_qr_reports_any_search_that_fell_short(void **state) {
    (void)state;
    for (int is_faulty = 0; is_faulty <= 1; is_faulty++) {
        Job job = {.device = &pretend.device, .precision = PRECISION_FP32};
        restart();
        pretend.device.info.driver_version[0] = (char)('1' + is_faulty);
        pretend.is_wrong = is_faulty ? is_narrow : NULL; // only the small products try those
        assert_true(shape_parse(WORKLOAD_QR, "160x160", &job.shape, &error));
        assert_true(gpu_qr.plan(&job, &error));
        assert_non_null(strstr(job.algorithm, is_faulty ? "(partly tuned)" : "(tuned)"));
        gpu_qr.release(&job);
    }
}

static void a_qr_repeats_the_kernel_that_its_baseline_names(void **state) {
    Job job = {.device = &pretend.device, .precision = PRECISION_FP32};
    char baseline[sizeof job.algorithm];
    (void)state;
    assert_true(shape_parse(WORKLOAD_QR, "160x160", &job.shape, &error));
    assert_true(gpu_qr.plan(&job, &error));
    gpu_qr.release(&job);
    text_copy(baseline, sizeof baseline, job.algorithm);
    const size_t kernel_end = (size_t)(strchr(baseline, '(') - baseline);

    restart();
    job.baseline_algorithm = baseline;
    assert_true(gpu_qr.plan(&job, &error));
    gpu_qr.release(&job);
    assert_memory_equal(job.algorithm, baseline, kernel_end);
    assert_string_equal(job.algorithm + kernel_end, "(repeated)");
}

// Baselines hold this text, so a rewording would stop --like from repeating their kernels.
static void kernels_are_spelt_as_version_0_2_0_stored_them(void **state) {
    const char *const cases[][3] = {
        {"gemm", "64x64x16", "tiles 32x32x16 registers=4x4 threads=64 lanes=4"},
        {"qr", "160x160",
         "householder panel=16 leaf=8; tiles 32x32x16 registers=4x4 threads=64 lanes=4"}};
    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        char stored[128];
        char repeated[128];
        text_format(stored, sizeof stored, "%s (tuned)", cases[i][2]);
        const char *after_panel = strchr(cases[i][2], ';');
        text_format(repeated, sizeof repeated, "%s%s (repeated)",
                    after_panel ? "householder panel=16 fp32-tsqr=16" : "",
                    after_panel ? after_panel : cases[i][2]);
        Job job = {
            .device = &pretend.device, .precision = PRECISION_FP32, .baseline_algorithm = stored};
        Workload workload;
        assert_true(workload_parse(cases[i][0], &workload, &error));
        assert_true(shape_parse(workload, cases[i][1], &job.shape, &error));
        const Routine *routine = workload == WORKLOAD_QR ? &gpu_qr : &gpu_gemm;
        assert_true(routine->plan(&job, &error));
        routine->release(&job);
        assert_string_equal(job.algorithm, repeated);
    }
}

static void a_search_stops_when_its_time_is_up(void **state) {
    char path[PATH_MAX];
    (void)state;
    pretend.gpu.tuning_deadline = 0;
    assert_int_equal(choose("64x64x16").origin, ORIGIN_PARTLY_TUNED);
    choose("300x2x40");
    assert_int_equal(pretend.compiles, 1);
    assert_int_equal(cache_files("*", path), 0);
}

static void a_tiny_product_is_not_searched(void **state) {
    (void)state;
    pretend.gpu.kernel_set = &gpu_kernel_set;
    assert_int_equal(choose("100x100x100").origin, ORIGIN_DEFAULT);
    assert_int_equal(pretend.launches, 0);
}

static void a_damaged_file_is_made_again(void **state) {
    char path[PATH_MAX];
    size_t bytes;
    (void)state;
    choose("64x64x16");
    assert_int_equal(cache_files("*", path), 1);
    const char *name = strrchr(path, '/') + 1;
    char *sound = cache_read(name, &bytes);
    assert_non_null(sound);
    for (size_t at = 0; at < bytes; at += 9) {
        const bool truncates = at % 2 == 0;
        sound[at] ^= 1;
        assert_true(cache_write(name, sound, truncates ? at : bytes));
        sound[at] ^= 1;
        restart();
        choose("64x64x16");
        assert_true(pretend.launches > 0);
    }
    restart();
    choose("64x64x16");
    assert_int_equal(pretend.launches, 0);
    free(sound);
}

static void a_rate_that_hides_the_checksum_is_damage(void **state) {
    char path[PATH_MAX];
    char digits[256];
    (void)state;
    choose("64x64x16");
    assert_int_equal(cache_files("*", path), 1);
    text_format(digits, sizeof digits, "%.0f", 2e254);
    assert_true(cache_write(strrchr(path, '/') + 1, digits, strlen(digits)));
    restart();
    choose("64x64x16");
    assert_true(pretend.launches > 0);
}

static void an_unwritable_cache_falls_back_on_a_temporary_one(void **state) {
    char path[PATH_MAX];
    (void)state;
    assert_int_equal(setenv("FP16BENCH_CACHE_DIR", "/dev/null/cache", 1), 0);
    assert_int_equal(setenv("TMPDIR", folder, 1), 0);
    choose("64x64x16");
    assert_int_equal(cache_files("*/tuning-*", path), 1);

    restart();
    assert_int_equal(setenv("TMPDIR", "/dev/null", 1), 0);
    assert_int_equal(choose("64x64x16").origin, ORIGIN_TUNED);
    assert_int_equal(unsetenv("TMPDIR"), 0);
}

// Half arithmetic on a GTX 1080 is this slow: the first product takes it over two minutes.
static void no_batch_of_work_comes_near_a_watchdog(void **state) {
    static const char *const shapes[] = {"20000x20000x20000", "64x64x3000000000", "4000x4000x4000"};
    const Address workspace = {&pretend, 0};
    (void)state;
    pretend.only_counts = true;
    pretend.rate = 1.38e11;
    pretend.gpu.limits.units = 20;
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        const GpuProduct product = product_from(WORKLOAD_GEMM, shapes[i], PRECISION_FP16);
        KernelChoice choice = choice_of(&pretend.gpu, &product, &tiles_family, tiles_family.tiles);
        choice.rate = pretend.rate;
        assert_true(choice_build(&pretend.gpu, &product, &choice, &error));
        pretend.work = 0;
        assert_true(gpu_product_run(&pretend.gpu, &product, &choice, workspace, &error));
        assert_true(pretend.work == gpu_product_grid(&pretend.gpu, &product, &choice).work);
        assert_true(gpu_product_workspace(&pretend.gpu, &product, &choice) < 4 * MIB);
    }
    assert_true(pretend.longest_batch > 0.05 && pretend.longest_batch < 0.3);
}

static KernelRanking ranking_on_a_p100(Workload workload, const char *shape) {
    const GpuProduct product = product_from(workload, shape, PRECISION_FP32);
    KernelRanking ranking;
    pretend.gpu.limits.units = 56;
    pretend.gpu.limits.constant_bytes = 64 << 10;
    ranking_make(&pretend.gpu, &product, &ranking);
    const Shape sample = ranking_sample(&pretend.gpu, &product, &ranking);
    assert_true(shape_validate(&sample, &error));
    assert_true(shape_flops(&sample) < 4e10 && shape_elements(&sample) < 16 << 20);
    return ranking;
}

static size_t place_of(const KernelRanking *ranking, const KernelFamily *family) {
    size_t place = 0;
    while (place < ranking->count && ranking->choices[place].family != family) {
        place++;
    }
    return place;
}

static void the_first_guess_fits_the_shape(void **state) {
    (void)state;
    const KernelTile *large = ranking_on_a_p100(WORKLOAD_GEMM, "8192x8192x8192").choices[0].tile;
    assert_true(large->rows == 128 && large->columns == 128 && large->thread_columns == 8);
    assert_ptr_equal(ranking_on_a_p100(WORKLOAD_GEMM, "8192x1x8192").choices[0].family,
                     &gemv_family);
    assert_in_range(ranking_on_a_p100(WORKLOAD_GEMM, "7680x16x2560").choices[0].tile->columns, 4,
                    16);
    KernelRanking ranking =
        ranking_on_a_p100(WORKLOAD_CONV, "n=64,c=128,h=56,w=56,k=128,r=3,s=3,pad=1,groups=128");
    assert_int_equal(place_of(&ranking, &depthwise_family), 0);
    ranking = ranking_on_a_p100(WORKLOAD_CONV, "n=64,c=3,h=224,w=224,k=32,r=3,s=3,stride=2");
    assert_true(ranking.costs[place_of(&ranking, &constant_family)] < 2 * ranking.costs[0]);
    ranking = ranking_on_a_p100(WORKLOAD_CONV, "n=64,c=256,h=14,w=14,k=256,r=3,s=3");
    assert_int_equal(place_of(&ranking, &constant_family), ranking.count);
}

static bool is_tiny(const char *layer, Precision precision) {
    const GpuProduct product = product_from(WORKLOAD_CONV, layer, precision);
    KernelRanking ranking;
    ranking_make(&pretend.gpu, &product, &ranking);
    return ranking_is_tiny(&pretend.gpu, &product, &ranking);
}

static void much_data_is_worth_a_search_too(void **state) {
    const char *layer = "n=1,c=32,h=112,w=112,k=32,r=3,s=3,pad=1,groups=32";
    (void)state;
    pretend.gpu.kernel_set = &gpu_kernel_set;
    assert_false(is_tiny(layer, PRECISION_FP32));
    assert_false(is_tiny(layer, PRECISION_FP16));
    assert_true(is_tiny("n=1,c=32,h=28,w=28,k=32,r=3,s=3,pad=1,groups=32", PRECISION_FP32));
}

static void a_small_device_is_still_tuned_on_a_similar_shape(void **state) {
    const GpuProduct product =
        product_from(WORKLOAD_CONV, "n=8,c=2048,h=28,w=28,k=2048,r=3,s=3,pad=1", PRECISION_FP32);
    KernelRanking ranking;
    (void)state;
    ranking_make(&pretend.gpu, &product, &ranking);
    const Job job = {.shape = ranking_sample(&pretend.gpu, &product, &ranking)};
    const Gemm sample = gpu_product_of(&job).gemm;
    assert_true(sample.m >= 128 && sample.n >= 512 && shape_flops(&job.shape) < 1e9);
}

static void a_large_product_is_tuned_on_long_sums(void **state) {
    static const size_t cards[] = {20, 40, 56, 80, 108, 132};
    const GpuProduct product = product_from(WORKLOAD_GEMM, "4096x4096x4096", PRECISION_FP32);
    (void)state;
    for (size_t i = 0; i < COUNT_OF(cards); i++) {
        KernelRanking ranking;
        pretend.gpu.limits.units = cards[i];
        ranking_make(&pretend.gpu, &product, &ranking);
        const GemmShape sample = ranking_sample(&pretend.gpu, &product, &ranking).gemm;
        assert_true(sample.k >= 1024);
        assert_true(sample.m / 128 * (sample.n / 128) >= 4 * cards[i]);
    }
}

static LaunchGrid likeliest_grid(const GpuProduct *product) {
    KernelRanking ranking;
    ranking_make(&pretend.gpu, product, &ranking);
    return gpu_product_grid(&pretend.gpu, product, &ranking.choices[0]);
}

static void few_tiles_are_split_until_they_fill_a_v100(void **state) {
    static const char *const shapes[] = {"4096x1x4096",  "1x4096x4096",     "4096x8x4096:tn",
                                         "1760x16x1760", "32x224x65536:tn", "64x64x500000"};
    (void)state;
    pretend.gpu.limits.units = 80;
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        const GpuProduct product = product_from(WORKLOAD_GEMM, shapes[i], PRECISION_FP16_ACC32);
        const LaunchGrid grid = likeliest_grid(&product);
        assert_true(grid.parts > 1 && grid.groups >= 160);
        assert_true((grid.parts - 1) * grid.part_terms < product.gemm.k);
    }
    const GpuProduct large = product_from(WORKLOAD_GEMM, "1024x1024x1024", PRECISION_FP32);
    assert_int_equal(likeliest_grid(&large).parts, 1);
}

// Split, its half sums would no longer stall at 2048.
static void the_accuracy_suites_sums_stay_in_order(void **state) {
    const char *const key = "\ngemm = ";
    const char *line = strstr(embedded_text("configs/suites/accuracy.ini"), key);
    GpuProduct product;
    (void)state;
    assert_non_null(line);
    pretend.gpu.limits.units = 148;
    for (; line; line = strstr(line, key)) {
        char shape[64];
        line += strlen(key);
        text_format(shape, sizeof shape, "%.*s", (int)strcspn(line, "\n"), line);
        product = product_from(WORKLOAD_GEMM, shape, PRECISION_FP16);
        assert_int_equal(likeliest_grid(&product).parts, 1);
    }
    product.splits_freely = true;
    assert_true(likeliest_grid(&product).parts > 1);
}

static Job planned(const char *shape, const char *baseline) {
    Job job = {
        .device = &pretend.device, .precision = PRECISION_FP32, .baseline_algorithm = baseline};
    assert_true(shape_parse(WORKLOAD_GEMM, shape, &job.shape, &error));
    assert_true(gpu_gemm.plan(&job, &error));
    gpu_gemm.release(&job);
    return job;
}

static void a_row_tells_of_its_split_and_counts_the_partial_sums(void **state) {
    (void)state;
    const Job job = planned("16x20x1024", NULL);
    assert_non_null(strstr(job.algorithm, ", sums split 8 ways (tuned)"));
    assert_int_equal(job.workspace_bytes[0], sizeof(float) * 8 * 16 * 20);
    assert_non_null(strstr(planned("16x20x1024", job.algorithm).algorithm, "8 ways (repeated)"));

    restart(); // this one shares the search, which comes from the cache
    assert_non_null(strstr(planned("16x20x1030", NULL).algorithm, "split 5 ways (tuned)"));
    assert_int_equal(pretend.launches, 0);
    assert_null(strstr(planned("16x20x1000", NULL).algorithm, "split"));
}

static void a_thin_product_gets_gemv_unless_that_does_not_fit(void **state) {
    (void)state;
    assert_string_equal(
        planned("1x100x1024", NULL).algorithm,
        "gemv 64x1x64 registers=4x1 threads=256 lanes=4, sums split 32 ways (tuned)");
    restart();
    pretend.device.info.driver_version[0] = '2';
    pretend.most_threads = 64;
    assert_memory_equal(planned("1x100x1024", NULL).algorithm, "tiles ", 6);
}

int main(void) {
#define TEST(name) cmocka_unit_test_setup_teardown(name, set_up, tear_down)
    const struct CMUnitTest tests[] = {TEST(the_fastest_wins_and_is_remembered),
                                       TEST(a_baselines_kernel_is_chosen_again_unless_it_is_gone),
                                       TEST(another_driver_or_precision_is_searched_anew),
                                       TEST(a_wrong_candidate_cannot_win),
                                       TEST(a_failed_build_leaves_its_log),
                                       TEST(kernels_too_large_for_the_device_are_passed_over),
                                       TEST(every_class_of_registers_is_timed),
                                       TEST(a_refused_launch_means_that_the_tile_does_not_fit),
                                       TEST(a_qr_reports_any_search_that_fell_short),
                                       TEST(a_qr_repeats_the_kernel_that_its_baseline_names),
                                       TEST(kernels_are_spelt_as_version_0_2_0_stored_them),
                                       TEST(much_data_is_worth_a_search_too),
                                       TEST(a_search_stops_when_its_time_is_up),
                                       TEST(a_tiny_product_is_not_searched),
                                       TEST(a_damaged_file_is_made_again),
                                       TEST(a_rate_that_hides_the_checksum_is_damage),
                                       TEST(an_unwritable_cache_falls_back_on_a_temporary_one),
                                       TEST(no_batch_of_work_comes_near_a_watchdog),
                                       TEST(the_first_guess_fits_the_shape),
                                       TEST(a_large_product_is_tuned_on_long_sums),
                                       TEST(few_tiles_are_split_until_they_fill_a_v100),
                                       TEST(the_accuracy_suites_sums_stay_in_order),
                                       TEST(a_row_tells_of_its_split_and_counts_the_partial_sums),
                                       TEST(a_thin_product_gets_gemv_unless_that_does_not_fit),
                                       TEST(a_small_device_is_still_tuned_on_a_similar_shape)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
