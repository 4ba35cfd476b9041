#include "report/output/team.h"

#define MEMBERS_MAX 8
#define PARTS_AHEAD_MAX 16

struct finished_part {
	GString *text;
	bool is_waiting;
};

struct team {
	const struct team_opts *opts;
	struct output *output; /* only for whoever has the turn */
	bool colour;
	GMutex lock;
	GCond turn_moved;
	size_t next_part, turn;
	bool closed;
	struct finished_part finished[PARTS_AHEAD_MAX];
};

struct member {
	struct output output; /* first, so that it leads to the rest */
	struct team *team;
	size_t part;
};

/* The caller has the turn and the lock. */
static void hand_over(struct team *team, GString *text)
{
	g_mutex_unlock(&team->lock);
	text_bytes(team->output->text, text->str, text->len);
	output_drain(team->output);
	g_string_truncate(text, 0);
	g_mutex_lock(&team->lock);
	team->closed = team->output->closed;
}

static void send_in_turn(struct output *output)
{
	struct member *member = (struct member *)output;
	struct team *team = member->team;
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&team->lock);

	while (team->turn != member->part)
		g_cond_wait(&team->turn_moved, &team->lock);
	hand_over(team, output->text);
	output->closed = team->closed;
}

static bool take_part(struct member *member)
{
	struct team *team = member->team;
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&team->lock);

	while (team->next_part - team->turn == PARTS_AHEAD_MAX)
		g_cond_wait(&team->turn_moved, &team->lock);
	if (team->closed || team->next_part == team->opts->part_count)
		return false;
	member->part = team->next_part++;
	return true;
}

/* Whoever finishes the part whose turn it is also hands over those that have waited for it. */
static void finish_part(struct member *member)
{
	struct team *team = member->team;
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&team->lock);
	struct finished_part *finished = &team->finished[member->part % PARTS_AHEAD_MAX];

	if (member->part != team->turn) {
		finished->text = finished->text ?: g_string_new(NULL);
		text_exchange(finished->text, member->output.text);
		finished->is_waiting = true;
		return;
	}
	hand_over(team, member->output.text);
	while ((finished = &team->finished[++team->turn % PARTS_AHEAD_MAX])->is_waiting) {
		hand_over(team, finished->text);
		finished->is_waiting = false;
	}
	g_cond_broadcast(&team->turn_moved);
}

static void *print_parts(void *team_pointer)
{
	struct team *team = team_pointer;
	const struct team_opts *opts = team->opts;
	g_autoptr(GString) text = g_string_new(NULL);
	struct member member = { { .text = text, .colour = team->colour, .divert = send_in_turn }, team };
	void *own = opts->create_member(opts->context, &member.output);

	while (take_part(&member)) {
		opts->print_part(own, member.part, &member.output);
		finish_part(&member);
	}
	opts->destroy_member(own);
	return NULL;
}

void team_print(struct output *output, const struct team_opts *opts)
{
	struct team team = { opts, output, output->colour, .closed = output->closed };
	size_t count = MIN(opts->part_count, MIN(g_get_num_processors(), MEMBERS_MAX));
	GThread *threads[MEMBERS_MAX];

	g_mutex_init(&team.lock);
	g_cond_init(&team.turn_moved);
	for (size_t i = 1; i < count; i++)
		threads[i] = g_thread_new("rep-print", print_parts, &team);
	print_parts(&team);
	for (size_t i = 1; i < count; i++)
		g_thread_join(threads[i]);
	for (size_t i = 0; i < PARTS_AHEAD_MAX; i++)
		if (team.finished[i].text)
			g_string_free(team.finished[i].text, TRUE);
	g_cond_clear(&team.turn_moved);
	g_mutex_clear(&team.lock);
}
