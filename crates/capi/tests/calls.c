// Uses every function of the library, rightly and wrongly. CI runs it under a leak checker.

#undef NDEBUG
#include <assert.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <theriac.h>

static const char TWICE[] = "define i8 @f(i8 %x) {\n  %r = mul i8 %x, 2\n  ret i8 %r\n}\n";

static void succeeds(TheriacError *error) {
    if (error) fprintf(stderr, "%s\n", theriac_error_message(error));
    assert(!error);
}

static void fails(TheriacError *error, const char *cause) {
    if (!strstr(theriac_error_message(error), cause)) {
        fprintf(stderr, "expected '%s', but got '%s'\n", cause, theriac_error_message(error));
        abort();
    }
    theriac_error_free(error);
}

static TheriacModule *module_of(const char *text) {
    TheriacModule *module;
    succeeds(theriac_module_parse("in.ll", text, strlen(text), &module));
    return module;
}

static TheriacPipeline *pipeline_of(const char *passes) {
    TheriacPipeline *pipeline;
    succeeds(theriac_pipeline_parse(passes, &pipeline));
    return pipeline;
}

static int prints(const TheriacModule *module, const char *part) {
    TheriacBuffer *text;
    succeeds(theriac_module_print(module, &text));
    assert(strlen(theriac_buffer_data(text)) == theriac_buffer_size(text));
    int found = strstr(theriac_buffer_data(text), part) != NULL;
    theriac_buffer_free(text);
    return found;
}

static void errors_have_a_place(void) {
    const char *text = "define i32 @f() {\n  ret i32 %x\n}";
    TheriacModule *module = (TheriacModule *)text;
    TheriacError *error = theriac_module_parse("bad.ll", text, strlen(text), &module);
    assert(!module && theriac_error_line(error) == 2 && theriac_error_column(error) == 11);
    fails(error, "bad.ll:2:11: error: use of undefined value '%x'");

    TheriacPipeline *pipeline;
    error = theriac_pipeline_parse("dce,nonsense", &pipeline);
    assert(!pipeline && theriac_error_column(error) == 5);
    fails(error, "unknown pass name 'nonsense'");
}

static void bad_arguments_are_errors(void) {
    TheriacModule *module;
    TheriacBuffer *buffer;
    fails(theriac_module_parse(NULL, "", 0, &module), "'name' is NULL");
    fails(theriac_module_parse("\xff", "", 0, &module), "'name' is not UTF-8");
    fails(theriac_module_parse("in.ll", NULL, 1, &module), "'data' is NULL");
    fails(theriac_module_parse("in.ll", "", (size_t)-1, &module), "'size' is larger");
    fails(theriac_module_parse("in.ll", "", 0, NULL), "'result' is NULL");
    fails(theriac_module_print(NULL, &buffer), "'module' is NULL");
    fails(theriac_pipeline_run(NULL, NULL, NULL), "'pipeline' is NULL");
    assert(theriac_buffer_size(NULL) == 0 && theriac_error_line(NULL) == 0);
    assert(theriac_outcome_verdict(NULL) == THERIAC_VERDICT_UNKNOWN);
    theriac_module_free(NULL);
}

static void a_clone_is_independent(void) {
    TheriacModule *module = module_of(TWICE), *clone;
    TheriacPipeline *pipeline = pipeline_of("instcombine");
    succeeds(theriac_module_clone(module, &clone));
    succeeds(theriac_pipeline_set_target(pipeline, "znver4", NULL));
    succeeds(theriac_pipeline_run(pipeline, module, NULL));
    assert(prints(module, "shl i8 %x, 1") && prints(module, "\"target-cpu\"=\"znver4\""));
    theriac_module_free(module);
    assert(prints(clone, "mul i8 %x, 2"));
    theriac_module_free(clone);
    theriac_pipeline_free(pipeline);
}

static void bitcode_goes_out_and_in(void) {
    TheriacModule *module = module_of(TWICE), *read;
    TheriacBuffer *bitcode;
    succeeds(theriac_module_write_bitcode(module, &bitcode));
    const char *data = theriac_buffer_data(bitcode);
    assert(memcmp(data, "BC\xc0\xde", 4) == 0);
    fails(theriac_module_parse("cut.bc", data, 60, &read), "cut.bc");
    succeeds(theriac_module_parse("in.bc", data, theriac_buffer_size(bitcode), &read));
    theriac_buffer_free(bitcode);
    assert(prints(read, "mul i8 %x, 2"));
    theriac_module_free(read);
    theriac_module_free(module);
}

static void warnings_and_messages_are_returned(void) {
    TheriacModule *module =
        module_of("define void @f() #7 {\n  ret void\n}\ntarget triple = \"x86_64--\"");
    TheriacPipeline *pipeline = pipeline_of("print<cost-model>");
    TheriacBuffer *warnings, *messages;
    succeeds(theriac_module_warnings(module, &warnings));
    assert(strstr(theriac_buffer_data(warnings), "in.ll:1:18: warning: "));
    succeeds(theriac_pipeline_run(pipeline, module, &messages));
    assert(strstr(theriac_buffer_data(messages), "Cost Model"));
    theriac_buffer_free(messages);
    theriac_buffer_free(warnings);
    theriac_pipeline_free(pipeline);
    theriac_module_free(module);
}

static void a_failed_pass_spoils_the_module(void) {
    TheriacModule *module = module_of("define void @f() presplitcoroutine {\n  ret void\n}");
    TheriacPipeline *pipeline = pipeline_of("default<O2>");
    TheriacBuffer *text;
    fails(theriac_pipeline_run(pipeline, module, NULL), "presplitcoroutine");
    fails(theriac_module_print(module, &text), "can only be freed");
    theriac_pipeline_free(pipeline);
    theriac_module_free(module);
}

static void a_wrong_pair_is_refuted(void) {
    TheriacModule *source = module_of(TWICE);
    TheriacModule *target = module_of("define i8 @g(i8 %x) {\n  ret i8 %x\n}");
    TheriacOutcome *outcome;
    fails(theriac_verify(source, "f", target, "f", 0, &outcome), "no definition of @f");
    succeeds(theriac_verify(source, "f", target, "g", 600000, &outcome));
    theriac_module_free(source);
    theriac_module_free(target);
    assert(theriac_outcome_verdict(outcome) == THERIAC_VERDICT_WRONG);
    assert(strstr(theriac_outcome_text(outcome), "Value mismatch"));
    assert(strstr(theriac_outcome_json(outcome), "\"wrong\""));
    theriac_outcome_free(outcome);
}

static void rules_fire_once_proven(void) {
    const char *text = "version 1 rule cube-parity: and(mul(mul(x: i8, x), x), 1) => and(x, 1)";
    TheriacRules *proven, *loaded;
    TheriacBuffer *proofs;
    fails(theriac_rules_load("my.rules", text, "", &loaded), "no proof");
    fails(theriac_rules_load("my.rules", "version 1 rule r: add(x, 1) => x", NULL, &loaded), "@tgt");
    succeeds(theriac_rules_load("my.rules", text, NULL, &proven));
    succeeds(theriac_rules_proofs(proven, &proofs));
    succeeds(theriac_rules_load("my.rules", text, theriac_buffer_data(proofs), &loaded));
    theriac_buffer_free(proofs);
    theriac_rules_free(proven);

    TheriacPipeline *pipeline = pipeline_of("instcombine");
    succeeds(theriac_pipeline_add_rules(pipeline, loaded));
    theriac_rules_free(loaded);
    TheriacModule *module = module_of(
        "define i8 @f(i8 %x) {\n  %s = mul i8 %x, %x\n  %c = mul i8 %s, %x\n"
        "  %r = and i8 %c, 1\n  ret i8 %r\n}");
    succeeds(theriac_pipeline_run(pipeline, module, NULL));
    assert(prints(module, "and i8 %x, 1"));
    theriac_module_free(module);
    theriac_pipeline_free(pipeline);
}

static void *optimize_twice(void *pipeline) {
    for (int round = 0; round < 2; round++) {
        TheriacModule *module = module_of(TWICE);
        succeeds(theriac_pipeline_run(pipeline, module, NULL));
        assert(prints(module, "shl i8 %x, 1"));
        theriac_module_free(module);
    }
    return NULL;
}

static void threads_share_a_pipeline(void) {
    TheriacPipeline *pipeline = pipeline_of("default<O2>");
    pthread_t threads[4];
    for (int i = 0; i < 4; i++) assert(!pthread_create(&threads[i], NULL, optimize_twice, pipeline));
    for (int i = 0; i < 4; i++) assert(!pthread_join(threads[i], NULL));
    theriac_pipeline_free(pipeline);
}

int main(void) {
    assert(strchr(theriac_version(), '.'));
    errors_have_a_place();
    bad_arguments_are_errors();
    a_clone_is_independent();
    bitcode_goes_out_and_in();
    warnings_and_messages_are_returned();
    a_failed_pass_spoils_the_module();
    a_wrong_pair_is_refuted();
    rules_fire_once_proven();
    threads_share_a_pipeline();
}
