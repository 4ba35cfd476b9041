/* perf's --control protocol: another program starts and stops the measurement through descriptors or FIFOs. */
#pragma once

#include "format/error.h"
#include "format/scope.h"

enum control_verb {
	CONTROL_ENABLE,
	CONTROL_DISABLE,
	CONTROL_SNAPSHOT,
	CONTROL_EVLIST,
	CONTROL_STOP,
	CONTROL_PING,
};

struct control_command {
	enum control_verb verb;
	const char *argument; /* "" for none; valid until the next command */
};

struct control;

/** @text is fd:CONTROL[,ACK] or fifo:CONTROL[,ACK]. */
struct control *control_create(const char *text, GError **error);
void control_destroy(struct control *control);
DEFINE_OWNED(control)

/** To poll; -1 once the other end has been closed. */
int control_fd(const struct control *control);

/** False if no whole command has arrived. Never waits. Says so if it does not know one, and goes on. */
bool control_next(struct control *control, struct control_command *command);

/** Call it once a command has taken effect. */
void control_acknowledge(struct control *control);
