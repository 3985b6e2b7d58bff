#include "reports/folder/names.h"

#include "support/basics.h"

#include <fnmatch.h>

#define NUMBER "[1-9]?([0-9])"
#define PLOT_FORMS ".@(tex|gp|dat|svg|png|pdf)"

static const struct {
    NameKinds kind;
    const char *pattern;
} patterns[] = {
    {NAMES_DOCUMENTS, "report.@(html|md|tex)"},
    {NAMES_PARTS, "plots/@(summary|speedup-by-device)" PLOT_FORMS},
    {NAMES_PARTS, "plots/device" NUMBER
                  "-@(factors|roofline|speedup|error|memory|energy|error-by-speed)" PLOT_FORMS},
    {NAMES_PARTS,
     "plots/device" NUMBER "-@(error|orthogonality)-by-@(k|condition)-" NUMBER PLOT_FORMS},
    {NAMES_PARTS, "tables/@(summary|machines|operands).tex"},
    {NAMES_PARTS, "tables/?(network" NUMBER "-)device" NUMBER
                  "-@(cases|causes|speed|errors|totals|costliest|slower|unfit|untimed).tex"},
    {NAMES_PARTS, "tables/network" NUMBER
                  "-@(outputs|nodes|?(modelled-)layer-errors|memory|unresolved|untimed).tex"},
    {NAMES_TREND, "plots/trend-" NUMBER PLOT_FORMS},
    {NAMES_TREND, "tables/trend.tex"},
    {NAMES_KEEP_LISTS, "keep-fp32?(-+([0-9a-f]))@(.txt|-trtexec.sh)"},
    {NAMES_COMPARISON, "@(compare.md|compare.xml|benchmark.json)"},
};

bool name_is_among(const char *name, NameKinds kinds) {
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        if ((patterns[i].kind & kinds) && fnmatch(patterns[i].pattern, name, FNM_EXTMATCH) == 0) {
            return true;
        }
    }
    return false;
}
