#include "record/workers/rule_client.h"

#include "record/workers/parser.h"
#include "record/workers/worker.h"

#include <sys/resource.h>

#define RULE_TIMEOUT_US (10 * G_USEC_PER_SEC)
#define SEATS 8

struct seat {
	struct worker *worker;
	int64_t asked_us;
	const struct object *unanswered; /* what it is still busy with, or NULL */
};

struct rule_client {
	struct holder *holder;
	bool (*is_pressed)(void *context);
	void *context;
	struct seat seats[SEATS];
	struct id_map given_up; /* by id: the objects that crashed a worker or kept it too long */
};

struct rule_client *rule_client_create(struct holder *holder, bool (*is_pressed)(void *context), void *context)
{
	struct rule_client *client = g_new(struct rule_client, 1);

	*client = (struct rule_client){ holder, is_pressed, context };
	return client;
}

static void vacate(struct seat *seat)
{
	worker_destroy(seat->worker);
	*seat = (struct seat){ 0 };
}

void rule_client_retire(struct rule_client *client, int64_t time_us)
{
	for (size_t i = 0; i < SEATS; i++)
		if (client->seats[i].asked_us < time_us)
			vacate(&client->seats[i]);
}

void rule_client_set_niceness(struct rule_client *client, int niceness)
{
	for (size_t i = 0; i < SEATS; i++)
		if (client->seats[i].worker)
			setpriority(PRIO_PROCESS, client->seats[i].worker->pid, niceness);
}

void rule_client_move(struct rule_client *client, struct object_table *objects)
{
	struct id_map old = client->given_up;

	rule_client_retire(client, INT64_MAX);
	client->given_up = (struct id_map){ 0 };
	for (size_t i = 0; i < old.capacity; i++) {
		const struct object *object = object_table_adopt(objects, old.slots[i].value);

		if (object)
			id_map_set(&client->given_up, object->id, (void *)object);
	}
	id_map_deinit(&old);
}

void rule_client_destroy(struct rule_client *client)
{
	if (!client)
		return;
	rule_client_retire(client, INT64_MAX);
	id_map_deinit(&client->given_up);
	g_free(client);
}

/* Any worker can read our own vdso, which has no hold. */
static bool may_serve(const struct seat *seat, const struct hold *hold)
{
	return seat->worker &&
	       (!hold || memcmp(&seat->worker->credentials, &hold->file.credentials, sizeof(struct credentials)) == 0);
}

static struct seat *seat_for(struct rule_client *client, const struct object *object)
{
	const struct credentials nobody = NOBODYS_CREDENTIALS;
	struct seat *seats = client->seats, *seat = NULL, *oldest = seats;

	for (size_t i = 0; i < SEATS; i++)
		if (seats[i].worker && id_map_get(&seats[i].worker->offered, object->id))
			return &seats[i];

	struct hold *hold = holder_get(client->holder, object);

	if (!hold && object->kind != OBJECT_VDSO)
		return NULL;
	for (size_t i = 0; i < SEATS; i++) {
		seat = may_serve(&seats[i], hold) ? &seats[i] : seat;
		oldest = seats[i].asked_us < oldest->asked_us ? &seats[i] : oldest;
	}
	if (!seat) {
		vacate(seat = oldest);
		seat->worker = worker_create(hold ? &hold->file.credentials : &nobody);
	}
	if (seat->worker && !worker_offer(seat->worker, object, hold))
		vacate(seat);
	hold_release(hold);
	return seat->worker ? seat : NULL;
}

/* False if there is no time to wait. Otherwise the answer has come, or the object is given up and the seat vacant. */
static bool await_answer(struct rule_client *client, struct seat *seat, struct rule_answer *answer)
{
	AUTO_MESSAGE reply = MESSAGE_INIT;
	bool lost = false;

	while (!worker_has_reply(seat->worker, RULE_TIMEOUT_US, &lost) && !lost)
		if (client->is_pressed(client->context))
			return false;
	if (!lost && worker_receive(seat->worker, &reply) && reply.size == sizeof(*answer)) {
		memcpy(answer, reply.body, sizeof(*answer));
		seat->unanswered = NULL;
	} else {
		id_map_set(&client->given_up, seat->unanswered->id, (void *)seat->unanswered);
		vacate(seat);
		rule_answer_init(answer, RULE_BINARY_MISSING);
	}
	return true;
}

bool rule_client_answer(void *context, const struct rule_question *question, struct rule_answer *answer)
{
	struct rule_client *client = context;
	const struct object *object = question->location.object;
	struct seat *seat;

	/* An answer that was not waited for is in the way of the next. */
	while ((seat = id_map_get(&client->given_up, object->id) ? NULL : seat_for(client, object)) && seat->unanswered)
		if (!await_answer(client, seat, answer))
			return false;
	if (!seat) {
		rule_answer_init(answer, object->kind == OBJECT_JIT ? RULE_NO_DATA : RULE_BINARY_MISSING);
		/* The next process to map a file may be caught in time, so this is not for all of it. */
		if (object->kind == OBJECT_FILE && !id_map_get(&client->given_up, object->id)) {
			answer->start = question->location.offset;
			answer->end = answer->start + 1;
		}
		return true;
	}
	seat->asked_us = g_get_monotonic_time();
	seat->unanswered = object;
	worker_send(seat->worker, MESSAGE_RULE,
		    &(struct rule_request){ object->id, question->location.offset, question->time },
		    sizeof(struct rule_request));
	return await_answer(client, seat, answer);
}
