/* Downloads from the debuginfod servers of DEBUGINFOD_URLS. Threads download in parallel, under one line of progress.
 */
#pragma once

#include "format/build_id.h"

enum served_file {
	SERVED_EXECUTABLE,
	SERVED_DEBUG_INFO
};

struct symbol_server;

/** NULL if no server is set. The library, which brings in curl and TLS, is loaded only for the first download. */
struct symbol_server *symbol_server_create(void);
void symbol_server_destroy(struct symbol_server *server);

/** The path of the file in debuginfod's cache, to be freed, or NULL. After one time-out nothing more is asked. */
char *symbol_server_fetch(struct symbol_server *server, const struct build_id *id, enum served_file file);
