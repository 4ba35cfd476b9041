/* Messages between rec and a worker, with descriptors attached. rec never waits for one past a deadline. */
#pragma once

#include "format/cursor.h"

#define MESSAGE_MAX_FDS 3
#define NO_DEADLINE INT64_MAX

enum message_kind {
	MESSAGE_BECOME,	 /* to a worker: struct credentials */
	MESSAGE_OPEN,	 /* to the opener, and back: see opener.h */
	MESSAGE_OFFER,	 /* an object, with its file and its root */
	MESSAGE_RULE,	 /* about an offered object; the reply is a struct rule_answer */
	MESSAGE_PREPARE, /* start to load an offered object's functions */
	MESSAGE_NAME,	 /* name hits in an offered object; the replies are units, each better than the last */
	MESSAGE_DONE,	 /* after the last of those */
	MESSAGE_FORGET	 /* drop all that was offered */
};

struct message {
	uint32_t kind;
	uint32_t size;
	void *body;
	int fds[MESSAGE_MAX_FDS]; /* -1 where there is none */
};

#define MESSAGE_INIT                                                                                                   \
	{                                                                                                              \
		.fds = { -1, -1, -1 }                                                                                  \
	}

/** Frees the body and closes the descriptors of a message that was received. */
void message_clear(struct message *message);
#define AUTO_MESSAGE __attribute__((cleanup(message_clear))) struct message

static inline struct cursor message_cursor(const struct message *message)
{
	return cursor_over(message->body, message->size, false);
}

/* Deadlines are on g_get_monotonic_time()'s clock. After a failure, the channel is of no more use. */

/** @fds is NULL, or has MESSAGE_MAX_FDS entries, which stay the caller's. */
bool channel_send(int socket, enum message_kind kind, const void *body, size_t size, const int *fds,
		  int64_t deadline_us);

/** Replaces the contents of @message. */
bool channel_receive(int socket, struct message *message, int64_t deadline_us);

/** Whether a message, or the channel's end, has come by the deadline. */
bool channel_wait(int socket, int64_t deadline_us);
