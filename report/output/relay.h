/* Writes blocks of text on a thread of its own, so that the next block is made while the kernel copies the last. */
#pragma once

#include <glib.h>

struct relay;

struct relay *relay_create(int fd);
/** Waits for the writes. Returns the errno of the first that failed, or 0. */
int relay_finish(struct relay *relay);

/** Takes the contents of @text, which is left empty. Returns the errno of an earlier write that failed, or 0. */
int relay_send(struct relay *relay, GString *text);
