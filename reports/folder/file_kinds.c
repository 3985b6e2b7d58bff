#include "reports/folder/file_kinds.h"

#include "support/basics.h"

#include <fnmatch.h>

#define NUMBER "[1-9]?([0-9])"
#define PLOT_FORMS ".@(tex|gp|dat|svg|png|pdf)"

const char *const picture_endings[3] = {".svg", ".png", ".pdf"};

static const struct {
    FileKinds kind;
    const char *pattern;
} patterns[] = {
    {FILES_DOCUMENTS, "report.@(html|md|tex)"},
    {FILES_DOCUMENTS, "issue.md"},
    {FILES_DATA, "@(speedups.csv|summary.json)"},
    {FILES_PARTS, "plots/@(summary?(-wide)|speedup-by-device)" PLOT_FORMS},
    {FILES_PARTS, "plots/?(device" NUMBER "-)speedup-by-size-" NUMBER PLOT_FORMS},
    {FILES_PARTS,
     "plots/device" NUMBER
     "-@(factors|roofline|@(speedup|error|memory|energy)?(-2)|error-by-speed)" PLOT_FORMS},
    {FILES_PARTS,
     "plots/device" NUMBER "-@(error|orthogonality)-by-@(k|condition)-" NUMBER PLOT_FORMS},
    {FILES_PARTS, "tables/@(advice|frameworks|summary|machines|operands).tex"},
    {FILES_PARTS, "tables/?(network" NUMBER "-)device" NUMBER
                  "-@(cases|causes|speed|errors|totals|costliest|slower|unfit|untimed).tex"},
    {FILES_PARTS, "tables/network" NUMBER
                  "-@(outputs|nodes|?(modelled-)layer-errors|memory|unresolved|untimed).tex"},
    {FILES_PARTS, "tables/conversion" NUMBER "-@(outputs|nodes).tex"},
    {FILES_TREND, "plots/trend-" NUMBER PLOT_FORMS},
    {FILES_TREND, "tables/trend.tex"},
    {FILES_KEEP_LISTS, "keep-fp32?(-+([0-9a-f]))?(-bf16)@(.txt|-trtexec.sh)"},
    {FILES_COMPARISON, "@(compare.md|compare.xml|benchmark.json)"},
};

bool file_is_among(const char *name, FileKinds kinds) {
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        if ((patterns[i].kind & kinds) && fnmatch(patterns[i].pattern, name, FNM_EXTMATCH) == 0) {
            return true;
        }
    }
    return false;
}
