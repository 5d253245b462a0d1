// Optimizes a function, proves the result, and prints it.
//
//     cargo build --profile library -p theriac-capi
//     cc crates/capi/examples/optimize.c -Icrates/capi/include -Ltarget/library -ltheriac

#include <stdio.h>
#include <string.h>

#include <theriac.h>

static const char TEXT[] =
    "define i32 @eighth(i32 %x) {\n"
    "  %r = udiv i32 %x, 8\n"
    "  ret i32 %r\n"
    "}\n";

int main(void) {
    TheriacModule *original = NULL, *optimized = NULL;
    TheriacPipeline *pipeline = NULL;
    TheriacOutcome *outcome = NULL;
    TheriacBuffer *text = NULL;

    TheriacError *error = theriac_module_parse("eighth.ll", TEXT, strlen(TEXT), &original);
    if (!error) error = theriac_module_clone(original, &optimized);
    if (!error) error = theriac_pipeline_parse("sroa,instcombine,simplifycfg", &pipeline);
    if (!error) error = theriac_pipeline_run(pipeline, optimized, NULL);
    if (!error) error = theriac_verify(original, "eighth", optimized, "eighth", 0, &outcome);
    if (!error) error = theriac_module_print(optimized, &text);

    int is_proven = theriac_outcome_verdict(outcome) == THERIAC_VERDICT_CORRECT;
    int status = error || !is_proven;
    if (error)
        fprintf(stderr, "%s\n", theriac_error_message(error));
    else
        fputs(is_proven ? theriac_buffer_data(text) : theriac_outcome_text(outcome), stdout);

    theriac_error_free(error);
    theriac_buffer_free(text);
    theriac_outcome_free(outcome);
    theriac_pipeline_free(pipeline);
    theriac_module_free(optimized);
    theriac_module_free(original);
    return status;
}
