/* rec --worker: the other side of worker.h. */
#include "record/workers/parser.h"

#include "common/objects/safe_open.h"
#include "common/unwind/rule_reader.h"
#include "format/descriptor.h"
#include "record/commands.h"
#include "record/target/urgency.h"
#include "record/workers/opener.h"
#include "record/workers/worker.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>

#define MEMORY_LIMIT_BYTES (UINT64_C(2) << 30)
#define THREAD_STACK_BYTES (2u << 20)
/* rec kills a worker sooner. This is for one that outlives it. */
#define REQUEST_LIMIT_SECONDS 120

struct parser {
	struct object_table *objects;
	struct id_map offered; /* by rec's id: const struct object */
	struct finder *finder;
	struct symbolizer *symbolizer;
	struct rule_reader *rules;
};

static void parser_init(struct parser *parser)
{
	static const struct finder_opts finder_opts = { .skip_caches = true };
	static const struct symbolizer_opts symbolizer_opts = { 0 };

	*parser = (struct parser){ .objects = object_table_create(), .finder = finder_create(&finder_opts) };
	parser->symbolizer = symbolizer_create(parser->finder, &symbolizer_opts);
	parser->rules = rule_reader_create(parser->finder);
}

static void parser_deinit(struct parser *parser)
{
	rule_reader_destroy(parser->rules);
	symbolizer_destroy(parser->symbolizer);
	finder_destroy(parser->finder);
	id_map_deinit(&parser->offered);
	object_table_destroy(parser->objects);
}

static bool reply(enum message_kind kind, const void *body, size_t size)
{
	return channel_send(WORKER_SOCKET_FD, kind, body, size, NULL, NO_DEADLINE);
}

static bool take_offer(struct parser *parser, const struct message *message)
{
	struct cursor body = message_cursor(message);
	uint32_t id = cursor_u32(&body);
	const struct object *object = offer_read(&body, parser->objects);

	if (!object)
		return false;
	id_map_set(&parser->offered, id, (void *)object);

	/* Without a root, a JIT's files would be sought through /proc, by a pid that may be another namespace's. */
	AUTO_CLOSE int own_root_fd = object->kind == OBJECT_JIT ? open("/", O_PATH | O_CLOEXEC) : NO_ROOT;

	for (; object && object->kind != OBJECT_KERNEL && object->kind != OBJECT_MODULE; object = object->parent)
		finder_offer_file(parser->finder, object, message->fds[0],
				  message->fds[1] < 0 ? own_root_fd : message->fds[1]);
	return true;
}

static bool answer_rule(struct parser *parser, struct cursor body)
{
	struct rule_request request;
	struct rule_answer answer;

	cursor_copy(&body, &request, sizeof(request));

	struct rule_question question = { { id_map_get(&parser->offered, request.object_id), request.offset },
					  request.time };

	return question.location.object && rule_reader_answer(parser->rules, &question, &answer) &&
	       reply(MESSAGE_RULE, &answer, sizeof(answer));
}

static bool send_unit(struct parser *parser, const struct object *object, struct span hits, enum symbol_detail detail)
{
	g_autoptr(GBytes) unit = embedded_unit_make(parser->symbolizer, object, (const struct hit *)hits.bytes,
						    hits.size / sizeof(struct hit), detail);

	return !unit || reply(MESSAGE_NAME, g_bytes_get_data(unit, NULL), g_bytes_get_size(unit));
}

/* The functions go first, so that rec has them if the lines cost too much. */
static bool answer_names(struct parser *parser, enum message_kind kind, struct cursor body)
{
	struct name_request request;

	cursor_copy(&body, &request, sizeof(request));

	const struct object *object = id_map_get(&parser->offered, request.object_id);
	struct span hits = cursor_span(&body, cursor_left(&body));

	if (!object)
		return false;
	if (kind == MESSAGE_PREPARE) {
		symbolizer_naming(parser->symbolizer, object);
		return true;
	}
	if (!send_unit(parser, object, hits, DETAIL_FUNCTION))
		return false;
	if (request.detail == DETAIL_LINES && symbolizer_detail(parser->symbolizer, object) == DETAIL_LINES &&
	    !send_unit(parser, object, hits, DETAIL_LINES))
		return false;
	return reply(MESSAGE_DONE, NULL, 0);
}

static bool serve(struct parser *parser, const struct message *message)
{
	switch (message->kind) {
	case MESSAGE_OFFER:
		return take_offer(parser, message);
	case MESSAGE_RULE:
		return answer_rule(parser, message_cursor(message));
	case MESSAGE_PREPARE:
	case MESSAGE_NAME:
		return answer_names(parser, message->kind, message_cursor(message));
	case MESSAGE_FORGET:
		parser_deinit(parser);
		parser_init(parser);
		return true;
	default:
		return false;
	}
}

/* Stacks count towards the limit on memory, and by default are as large as `ulimit -s` says. */
static void limit_thread_stacks(void)
{
	pthread_attr_t attributes;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, THREAD_STACK_BYTES);
	pthread_setattr_default_np(&attributes);
	pthread_attr_destroy(&attributes);
}

static void limit_resources(void)
{
	AUTO_CLOSE int score = open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC);

	/* If memory runs out, a worker is to go before anything that is being profiled. */
	write_all(score, "1000", strlen("1000"));
	limit_thread_stacks();
	setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
	/* AddressSanitizer reserves terabytes of what this limit counts. */
#if !defined(__SANITIZE_ADDRESS__) && !g_macro__has_feature(address_sanitizer)
	setrlimit(RLIMIT_DATA, &(struct rlimit){ MEMORY_LIMIT_BYTES, MEMORY_LIMIT_BYTES });
#endif
}

static bool receive(struct message *message)
{
	alarm(0);
	if (!channel_receive(WORKER_SOCKET_FD, message, NO_DEADLINE))
		return false;
	alarm(message->kind == MESSAGE_OPEN ? 0 : REQUEST_LIMIT_SECONDS);
	return true;
}

/* rec leaves these closed, and a library's complaint must not land in whatever is opened next. */
static void occupy_standard_fds(void)
{
	for (int fd = 0; fd < WORKER_SOCKET_FD; fd++)
		socket(AF_UNIX, SOCK_STREAM, 0);
}

int worker_command(void)
{
	struct message message = MESSAGE_INIT;
	struct parser parser;

	prctl(PR_SET_NAME, WORKER_NAME);
	urgency_drop();
	occupy_standard_fds();
	limit_resources();
	/* The kernel's worker, which starts with an offer, looks for a module's file in rec's own folder too. */
	if (!receive(&message) || (message.kind != MESSAGE_OFFER && chdir("/") < 0))
		_exit(EXIT_FAILURE);
	if (message.kind == MESSAGE_OPEN) {
		opener_serve(WORKER_SOCKET_FD, &message);
		_exit(EXIT_SUCCESS);
	}
	if (message.kind == MESSAGE_BECOME && (!credentials_become(message.body) || !receive(&message)))
		_exit(EXIT_FAILURE);
	parser_init(&parser);
	while (serve(&parser, &message) && receive(&message))
		;
	_exit(EXIT_SUCCESS);
}
