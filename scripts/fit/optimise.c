// Levenberg-Marquardt on logarithms, from a few starts. The loss is Cauchy's, because libraries
// have cliffs that no model should chase, and each constant is tied loosely to its first guess.
#include "scripts/fit/optimise.h"

#include <math.h>
#include <stdlib.h>

enum {
    MOST_UNKNOWNS = CONSTANT_COUNT + MEASURED_CARD_COUNT,
    STARTS = 3,
    MOST_STEPS = 30,
    MOST_TRIES = 6
};

#define NUDGE 0.01 // long enough to see past the kinks where the best tile changes
#define SETTLED 0.02

// The logarithms of the unknowns over their guesses.
typedef struct {
    double at[MOST_UNKNOWNS];
} Point;

typedef struct {
    const PublishedTime *measurement;
    double scatter; // what counts as an ordinary residual
} Observation;

typedef struct {
    ModelConstants *constants;
    struct {
        double *value;
        double guess, spread;
    } unknowns[MOST_UNKNOWNS];
    size_t size;
    Observation *observations;
    size_t count;
} Fit;

// The normal equations, with their right-hand side as the last column.
typedef struct {
    double rows[MOST_UNKNOWNS][MOST_UNKNOWNS + 1];
} Equations;

static void move_to(const Fit *fit, const Point *point) {
    for (size_t j = 0; j < fit->size; j++) {
        *fit->unknowns[j].value = fit->unknowns[j].guess * exp(point->at[j]);
    }
}

static double residual(const Fit *fit, const Observation *observation) {
    const PublishedTime *measurement = observation->measurement;
    return log(published_predict(measurement, fit->constants) / measurement->seconds) /
           observation->scatter;
}

static double loss_at(const Fit *fit, const Point *point) {
    move_to(fit, point);
    double loss = 0;
    for (size_t i = 0; i < fit->count; i++) {
        loss += 2 * log1p(pow(residual(fit, &fit->observations[i]), 2) / 2);
    }
    for (size_t j = 0; j < fit->size; j++) {
        loss += pow(point->at[j] / fit->unknowns[j].spread, 2);
    }
    return loss;
}

static void add_observation(const Fit *fit, const Observation *observation, Equations *equations) {
    const double here = residual(fit, observation);
    double slopes[MOST_UNKNOWNS + 1];
    for (size_t j = 0; j < fit->size; j++) {
        const double value = *fit->unknowns[j].value;
        *fit->unknowns[j].value = value * exp(NUDGE);
        slopes[j] = (residual(fit, observation) - here) / NUDGE;
        *fit->unknowns[j].value = value;
    }
    slopes[fit->size] = -here;
    const double weight = 1 / (1 + here * here / 2);
    for (size_t j = 0; j < fit->size; j++) {
        for (size_t l = 0; l <= fit->size; l++) {
            equations->rows[j][l] += weight * slopes[j] * slopes[l];
        }
    }
}

static Equations linearise(const Fit *fit, const Point *point) {
    Equations equations = {{{0}}};
    move_to(fit, point);
    for (size_t i = 0; i < fit->count; i++) {
        add_observation(fit, &fit->observations[i], &equations);
    }
    for (size_t j = 0; j < fit->size; j++) {
        const double stiffness = pow(fit->unknowns[j].spread, -2);
        equations.rows[j][j] += stiffness;
        equations.rows[j][fit->size] -= stiffness * point->at[j];
    }
    return equations;
}

// The equations are positive definite, so elimination needs no pivoting.
static Point step(size_t size, Equations equations, double damping, Point point) {
    for (size_t j = 0; j < size; j++) {
        equations.rows[j][j] += damping;
    }
    for (size_t j = 0; j < size; j++) {
        for (size_t other = 0; other < size; other++) {
            const double factor = other == j ? 0 : equations.rows[other][j] / equations.rows[j][j];
            for (size_t l = j; l <= size; l++) {
                equations.rows[other][l] -= factor * equations.rows[j][l];
            }
        }
    }
    for (size_t j = 0; j < size; j++) {
        point.at[j] += equations.rows[j][size] / equations.rows[j][j];
    }
    return point;
}

static double descend(const Fit *fit, Point *point) {
    double loss = loss_at(fit, point);
    double damping = 1;
    double gain = INFINITY;
    for (size_t steps = 0; steps < MOST_STEPS && gain > SETTLED; steps++) {
        const Equations equations = linearise(fit, point);
        gain = 0;
        for (size_t tries = 0; tries < MOST_TRIES && gain == 0; tries++) {
            const Point next = step(fit->size, equations, damping, *point);
            const double next_loss = loss_at(fit, &next);
            if (next_loss < loss) {
                gain = loss - next_loss;
                loss = next_loss;
                *point = next;
            }
            damping *= gain > 0 ? 0.2 : 5;
        }
    }
    return loss;
}

static void add_unknown(Fit *fit, double *value, double guess, double spread) {
    fit->unknowns[fit->size].value = value;
    fit->unknowns[fit->size].guess = guess;
    fit->unknowns[fit->size++].spread = spread;
}

static void choose_unknowns(Fit *fit, Architecture architecture) {
    for (size_t i = 0; i < constants_in(architecture); i++) {
        add_unknown(fit, &fit->constants->of[architecture][i], constant_infos[i].guess,
                    constant_infos[i].spread);
    }
    // Cards keep close to their boost clock, but for the T4, which its 70 W hold far below.
    const bool limited = architecture == ARCHITECTURE_TURING;
    for (size_t card = 0; card < MEASURED_CARD_COUNT; card++) {
        if (measured_cards[card].architecture == architecture) {
            add_unknown(fit, &fit->constants->clocks[card], limited ? 0.6 : 1,
                        limited ? 0.5 : 0.05);
        }
    }
}

bool optimise(const PublishedTimes *published, Architecture architecture, LeftOut left_out,
              ModelConstants *constants, Error *error) {
    Fit fit = {.constants = constants,
               .observations = allocate(published->count, sizeof(Observation), error)};
    if (!fit.observations) {
        return false;
    }
    for (size_t i = 0; i < published->count; i++) {
        const PublishedTime *measurement = &published->measurements[i];
        if (measurement->query.calibration.architecture == architecture &&
            measurement->query.calibration.card != left_out.card &&
            measurement->fold != left_out.fold) {
            const bool large = model_class(&measurement->query.shape) == CLASS_LARGE_GEMM;
            fit.observations[fit.count++] = (Observation){measurement, large ? 0.05 : 0.1};
        }
    }
    choose_unknowns(&fit, architecture);

    Point best = {{0}};
    double least = INFINITY;
    for (size_t start = 0; start < STARTS; start++) {
        Point point = {{0}};
        for (size_t j = 0; start > 0 && j < fit.size; j++) {
            point.at[j] =
                (best.at[j] + fmin(fit.unknowns[j].spread, 0.5) * random_normal(start, j)) / 2;
        }
        const double loss = descend(&fit, &point);
        best = loss < least ? point : best;
        least = fmin(least, loss);
    }
    move_to(&fit, &best);
    free(fit.observations);
    return true;
}
