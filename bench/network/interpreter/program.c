#include "network/interpreter/program.h"

#include "network/interpreter/builder.h"
#include "network/runtime/made_nodes.h"

#include <stdlib.h>

// Where a name's value comes from. The last two are made anew for each reader.
typedef struct Origin {
    size_t slot;
    const Onnx__TensorProto *stored;
    const Onnx__NodeProto *node; // that reads only stored tensors, and may be as large as they are
} Origin;

static void *take(ProgramBuilder *builder, size_t count, size_t size) {
    void *memory = arena_take(&builder->program->arena, max_size(count, 1), size);
    if (!memory) {
        builder->failure = builder->program->arena.failure;
    }
    return memory;
}

size_t *program_new_slots(ProgramBuilder *builder, size_t count) {
    return take(builder, count, sizeof(size_t));
}

size_t program_new_slot(ProgramBuilder *builder) {
    return builder->program->slot_count++;
}

static void bind(ProgramBuilder *builder, const char *name, Origin origin) {
    Origin *all = grow(builder->origins, builder->origin_count, sizeof *all, &builder->failure);
    if (all) {
        builder->origins = all;
        all[builder->origin_count] = origin;
        (void)names_set(&builder->names, &builder->program->arena, or_empty(name),
                        builder->origin_count++);
    }
}

static Origin origin_of(const ProgramBuilder *builder, const char *name) {
    const size_t index = names_find(&builder->names, or_empty(name));
    return index >= builder->origin_count ? (Origin){NO_SLOT, NULL, NULL} : builder->origins[index];
}

size_t program_define(ProgramBuilder *builder, const char *name) {
    if (!or_empty(name)[0]) {
        return NO_SLOT;
    }
    const size_t slot = program_new_slot(builder);
    bind(builder, name, (Origin){.slot = slot});
    return slot;
}

size_t program_add(ProgramBuilder *builder, Step step) {
    Program *program = builder->program;
    size_t *slots = program_new_slots(builder, step.input_count + step.output_count);
    Step *all = builder->failure.status == STATUS_OK
                    ? grow(program->steps, program->step_count, sizeof *all, &builder->failure)
                    : NULL;
    if (!all) {
        return 0;
    }
    for (size_t i = 0; i < step.input_count + step.output_count; i++) {
        slots[i] = i < step.input_count ? step.inputs[i] : step.outputs[i - step.input_count];
    }
    step.inputs = slots;
    step.outputs = slots + step.input_count;
    step.is_in_loop = builder->loop_depth > 0;
    program->widest = max_size(program->widest, step.input_count + step.output_count);
    program->steps = all;
    all[program->step_count] = step;
    return program->step_count++;
}

size_t program_make(ProgramBuilder *builder, const char *op_type, const size_t inputs[3],
                    const Onnx__AttributeProto *attributes, size_t attribute_count) {
    Onnx__NodeProto *node = take(builder, 1, sizeof *node);
    Onnx__AttributeProto *copies = take(builder, attribute_count, sizeof *copies);
    Onnx__AttributeProto **list = take(builder, attribute_count, sizeof(Onnx__AttributeProto *));
    size_t output = program_new_slot(builder);
    if (!node || !copies || !list) {
        return output;
    }
    for (size_t i = 0; i < attribute_count; i++) {
        copies[i] = attributes[i];
        list[i] = &copies[i];
    }
    const size_t count = (inputs[0] != NO_SLOT) + (inputs[1] != NO_SLOT) + (inputs[2] != NO_SLOT);
    *node = node_of(op_type, count, list, attribute_count);
    program_add(builder,
                (Step){STEP_NODE, NO_INDEX, node, MADE_NODES_OPSET, .inputs = (size_t *)inputs,
                       .outputs = &output, .input_count = count, .output_count = 1});
    return output;
}

static int64_t version_of(const Onnx__ModelProto *model, const char *domain) {
    if (domain_is_standard(domain)) {
        return standard_opset(model->opset_import, model->n_opset_import, 1);
    }
    for (size_t i = 0; i < model->n_opset_import; i++) {
        if (strcmp(or_empty(model->opset_import[i]->domain), domain) == 0) {
            return model->opset_import[i]->version;
        }
    }
    return 1;
}

static size_t index_of(const ProgramBuilder *builder, const Onnx__NodeProto *node) {
    return flat_find_node(builder->program->flat, or_empty(node->name));
}

static size_t add_load(ProgramBuilder *builder, const Onnx__TensorProto *stored, bool is_table) {
    size_t slot = program_new_slot(builder);
    program_add(builder, (Step){STEP_LOAD, NO_INDEX, .stored = stored, .is_table = is_table,
                                .outputs = &slot, .output_count = 1});
    return slot;
}

// NOLINTBEGIN(misc-no-recursion): the limit on nested messages bounds it
static void add_operator(ProgramBuilder *builder, const Onnx__NodeProto *node, size_t *outputs) {
    size_t *inputs = program_new_slots(builder, node->n_input);
    for (size_t i = 0; inputs && i < node->n_input; i++) {
        const Onnx__TensorProto *stored = origin_of(builder, node->input[i]).stored;
        inputs[i] = i == 0 && stored && stored->n_dims > 1 && node_is(node, "Gather")
                        ? add_load(builder, stored, true)
                        : program_read(builder, node->input[i]);
    }
    program_add(builder, (Step){STEP_NODE, index_of(builder, node), node,
                                version_of(builder->model, node->domain), .inputs = inputs,
                                .outputs = outputs, .input_count = node->n_input,
                                .output_count = node->n_output});
}

size_t program_read(ProgramBuilder *builder, const char *name) {
    Origin origin = origin_of(builder, name);
    if (origin.stored) {
        return add_load(builder, origin.stored, false);
    }
    if (origin.node) {
        origin.slot = program_new_slot(builder);
        add_operator(builder, origin.node, &origin.slot);
    }
    if (origin.slot == NO_SLOT && or_empty(name)[0]) {
        error_set(&builder->failure, STATUS_ERROR, "'%.100s' has no dense value", name);
    }
    return origin.slot;
}

static bool can_wait(const ProgramBuilder *builder, const Onnx__NodeProto *node) {
    bool can = node->n_output == 1 && node->output[0][0] &&
               node_is(node, "Cast ConstantOfShape DequantizeLinear Identity Reshape Transpose");
    for (size_t i = 0; can && i < node->n_input; i++) {
        can = origin_of(builder, node->input[i]).stored != NULL;
    }
    return can;
}

static void add_node(ProgramBuilder *builder, const Onnx__NodeProto *node) {
    const Onnx__AttributeProto *literal =
        node_is(node, "Constant") && node->n_output == 1 ? node_attribute(node, "value") : NULL;
    if (literal && literal->t && literal->t->data_type != ELEMENT_STRING) {
        bind(builder, node->output[0], (Origin){.stored = literal->t});
    } else if (can_wait(builder, node)) {
        bind(builder, node->output[0], (Origin){.node = node});
    } else if (!program_add_control(builder, node, index_of(builder, node))) {
        size_t *outputs = program_new_slots(builder, node->n_output);
        bool is_wanted = false;
        for (size_t i = 0; outputs && i < node->n_output; i++) {
            outputs[i] = program_define(builder, node->output[i]);
            is_wanted |= outputs[i] != NO_SLOT;
        }
        if (is_wanted) {
            add_operator(builder, node, outputs);
        }
    }
}

void program_add_graph(ProgramBuilder *builder, const Onnx__GraphProto *graph) {
    for (size_t i = 0; i < graph->n_initializer; i++) {
        bind(builder, graph->initializer[i]->name, (Origin){.stored = graph->initializer[i]});
    }
    for (size_t i = 0; builder->failure.status == STATUS_OK && i < graph->n_node; i++) {
        add_node(builder, graph->node[i]);
    }
}
// NOLINTEND(misc-no-recursion)

static void add_input(ProgramBuilder *builder, const Onnx__ValueInfoProto *input) {
    Program *program = builder->program;
    const int32_t type = declared_tensor(input)->elem_type;
    const size_t fed = program_define(builder, input->name);
    (void)names_set(&program->inputs, &program->arena, or_empty(input->name), fed);
    if (type == ELEMENT_FP16 || type == ELEMENT_BF16) {
        const Onnx__AttributeProto to = attribute_of_integer("to", type);
        const size_t cast = program_make(builder, "Cast", (size_t[3]){fed}, &to, 1);
        bind(builder, input->name, (Origin){.slot = cast});
    }
}

// What a loop takes from before it must last until the step after the loop.
static void find_last_uses(ProgramBuilder *builder) {
    Program *program = builder->program;
    size_t *first_writes = program_new_slots(builder, program->slot_count); // counted from 1
    size_t *last_uses = program->last_uses = program_new_slots(builder, program->slot_count);
    if (!first_writes || !last_uses) {
        return;
    }
    for (size_t at = 0; at < program->step_count; at++) {
        const Step *step = &program->steps[at];
        for (size_t i = 0; i < step->input_count + step->output_count; i++) {
            const size_t slot = step->inputs[i];
            last_uses[slot] = max_size(last_uses[slot], at);
            first_writes[slot] =
                i < step->input_count || first_writes[slot] ? first_writes[slot] : at + 1;
        }
        const bool loops = step->kind == STEP_JUMP && step->target <= at;
        for (size_t slot = 0; loops && slot < program->slot_count; slot++) {
            if (first_writes[slot] <= step->target && last_uses[slot] >= step->target) {
                last_uses[slot] = at + 1;
            }
        }
    }
    for (size_t i = 0; i < program->output_count; i++) {
        last_uses[program->outputs[i]] = program->step_count;
    }
}

static bool is_a_weight(const Onnx__GraphProto *graph, const char *name) {
    for (size_t i = 0; i < graph->n_initializer; i++) {
        if (strcmp(or_empty(graph->initializer[i]->name), or_empty(name)) == 0) {
            return true;
        }
    }
    return false;
}

bool program_build(Program *program, const FlatModel *flat, const Onnx__ModelProto *model,
                   Error *error) {
    const Onnx__GraphProto *graph = model->graph;
    *program = (Program){flat, .slot_count = NO_SLOT + 1, .output_count = graph->n_output};
    ProgramBuilder builder = {program, .model = model};
    for (size_t i = 0; i < graph->n_input; i++) {
        if (!is_a_weight(graph, graph->input[i]->name)) {
            add_input(&builder, graph->input[i]);
        }
    }
    program_add_graph(&builder, graph);
    program->outputs = program_new_slots(&builder, graph->n_output);
    for (size_t i = 0; program->outputs && i < graph->n_output; i++) {
        program->outputs[i] = program_read(&builder, graph->output[i]->name);
    }
    if (builder.failure.status == STATUS_OK) {
        find_last_uses(&builder);
    }
    free(builder.origins);
    if (builder.failure.status != STATUS_OK) {
        *error = builder.failure;
        return false;
    }
    return arena_check(&program->arena, error);
}

void program_free(Program *program) {
    free(program->steps);
    arena_free(&program->arena);
    *program = (Program){.flat = NULL};
}
