// fp16bench predict: the same cases on cards that are not here.
#include "cli/command.h"
#include "predict/gpus.h"
#include "support/text.h"

static Exit list_cards(void) {
    GpuList cards = {0};
    Error error;
    const bool known = gpus_known(&cards, &error);
    if (!known) {
        complain(&error);
    }
    print("%-15s %-22s %4s %9s %6s", "name", "card", "cc", "memory", "GB/s");
    for (size_t i = 0; i < PRECISION_COUNT; i++) {
        print("  %5s", precisions[i].name);
    }
    for (const GpuSpec *card = cards.gpus; known && card < cards.gpus + cards.count; card++) {
        print("\n%-15s %-22s %4.1f %5.0f GiB %6.0f", card->name, card->device,
              card->capability / 10.0, card->memory_bytes / (1024.0 * MIB), card->memory_gbps);
        for (size_t i = 0; i < PRECISION_COUNT; i++) {
            const double tflops = gpu_peak_gflops(card, (Precision)i) / 1000;
            Word rate = {"-"};
            if (tflops > 0) {
                text_format(rate.text, sizeof rate.text, tflops < 999.5 ? "%.3g" : "%.0f", tflops);
            }
            print("  %*s", (int)max_size(5, strlen(precisions[i].name)), rate.text);
        }
    }
    print("\n\nRates are datasheet peaks in TFLOP/s.\n");
    gpus_free(&cards);
    return known ? EXIT_DONE : EXIT_FAILED;
}

Exit command_predict(const Options *options) {
    return options->list ? list_cards() : command_run(options);
}
