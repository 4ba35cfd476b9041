#include "common/cli/message.h"
#include "report/commands.h"
#include "report/output/output.h"
#include "report/views/check/wording.h"

#define EXIT_DISTORTED 2
#define CULPRITS_SHOWN 10
#define LEAST_SHOWN_PERCENT 0.05

/* The heaviest of them, gathered under their cures. */
static void print_culprits(struct output *output, const struct findings *findings, enum finding_kind kind)
{
	const struct finding *finding = &findings->of[kind];
	g_autoptr(GPtrArray) culprits = finding_culprits(finding);
	g_autoptr(GPtrArray) cures = g_ptr_array_new_with_free_func(g_free);
	unsigned shown = MIN(culprits->len, CULPRITS_SHOWN), first;

	while (shown > 1 &&
	       finding_percent(finding, ((struct culprit *)culprits->pdata[shown - 1])->weight) < LEAST_SHOWN_PERCENT)
		shown--;
	for (unsigned i = 0; i < MAX(shown, 1); i++)
		g_ptr_array_add(cures, finding_cure(findings, kind, shown ? culprits->pdata[i] : NULL));
	for (unsigned group = 0; group < cures->len; group++) {
		const char *cure = cures->pdata[group];

		if (g_ptr_array_find_with_equal_func(cures, cure, g_str_equal, &first) && first < group)
			continue;
		for (unsigned i = group; i < shown; i++) {
			const struct culprit *culprit = culprits->pdata[i];
			g_autofree char *cause = culprit_cause(findings, kind, culprit);

			if (g_str_equal(cures->pdata[i], cure))
				output_printf(output, "  %5.1f%%  %s: %s\n", finding_percent(finding, culprit->weight),
					      culprit->object->name, cause);
		}
		output_printf(output, "  cure: %s\n", cure);
	}
	if (culprits->len > shown)
		output_printf(output, "  and %u more, each with less\n", culprits->len - shown);
}

/* Returns whether the profile is distorted. */
static bool print_findings(struct output *output, const struct findings *findings)
{
	bool distorted = false;

	for (enum finding_kind kind = 0; kind < FINDING_KIND_COUNT; kind++) {
		bool distorts = findings_distort(findings, kind);
		g_autofree char *summary = NULL;

		if (!findings->of[kind].weight)
			continue;
		distorted |= distorts;
		summary = finding_summary(findings, kind);
		output_colour(output, distorts ? COLOUR_RED : COLOUR_BOLD);
		text_string(output->text, distorts ? "Problem:" : "Note:");
		output_colour(output, COLOUR_RESET);
		output_printf(output, " %s\n", summary);
		print_culprits(output, findings, kind);
		output_end_line(output);
	}
	output_printf(output, "This profile of %" G_GUINT64_FORMAT " samples %s.\n", findings->samples,
		      distorted ? "is distorted" : "can be trusted");
	return distorted;
}

static int check(const struct input_opts *opts)
{
	g_autoptr(GError) error = NULL;
	OWNED(inputs) inputs = inputs_create(opts, &error);
	const struct profile_opts needs = { .columns = COLUMN_BIT(COLUMN_PID), .stacks = true };
	OWNED(profile) profile = inputs ? profile_load(inputs, &needs, &error) : NULL;
	OWNED(findings) findings = profile ? findings_of_profile(profile, true) : NULL;
	OWNED(output) output = NULL;
	bool distorted;

	if (!findings)
		return say_error(error);
	output = output_create();
	distorted = print_findings(output, findings);
	if (!output_finish(output, &error))
		return say_error(error);
	return distorted ? EXIT_DISTORTED : EXIT_SUCCESS;
}

int check_command(int argc, char **argv)
{
	struct input_opts opts = { 0 };
	const struct cli_command command = {
		.name = "rep check",
		.usage = "[OPTION...]",
		.summary = "Say whether a profile can be trusted, and how to cure what is wrong with it.",
		.examples = "rep check\nrep check -i server.data --comms nginx",
		.groups = (const struct cli_group[]){ { "Input", input_options, &opts }, { 0 } },
	};
	int status;

	cli_parse(&command, argc, argv);
	status = check(&opts);
	input_opts_deinit(&opts);
	return status;
}
