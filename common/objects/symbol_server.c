#include "common/objects/symbol_server.h"

#include "common/cli/message.h"
#include "common/cli/progress.h"
#include "common/libraries/libdebuginfod.h"

#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

/* The library's own default is 90 s for each file. */
#define SILENCE_LIMIT_SECONDS 10

struct symbol_server {
	GMutex lock;
	struct libdebuginfod library;
	bool given_up;
	int64_t silence_limit_seconds;
	struct progress progress;
	unsigned active;
	uint64_t received_bytes, expected_bytes;
};

struct download {
	struct symbol_server *server;
	long received_bytes, expected_bytes;
	int64_t last_heard_us;
};

/* The progress callback is handed only the client, and needs the library before it could ask that for its data. */
static _Thread_local struct download *current_download;

struct symbol_server *symbol_server_create(void)
{
	const char *urls = g_getenv(DEBUGINFOD_URLS_ENV_VAR), *timeout = g_getenv(DEBUGINFOD_TIMEOUT_ENV_VAR);
	struct symbol_server *server;

	if (!urls || !urls[strspn(urls, " ")])
		return NULL;
	server = g_new0(struct symbol_server, 1);
	g_mutex_init(&server->lock);
	server->silence_limit_seconds = timeout ? g_ascii_strtoll(timeout, NULL, 10) : SILENCE_LIMIT_SECONDS;
	return server;
}

void symbol_server_destroy(struct symbol_server *server)
{
	if (!server)
		return;
	g_mutex_clear(&server->lock);
	g_free(server);
}

static bool load_library(struct libdebuginfod *library)
{
	g_autoptr(GError) error = NULL;

	if (libdebuginfod_load(library, &error))
		return true;
	say("cannot use %s: %s", DEBUGINFOD_URLS_ENV_VAR, error->message);
	return false;
}

static void give_up(struct symbol_server *server)
{
	if (server->given_up)
		return;
	server->given_up = true;
	progress_end(&server->progress);
	say("no answer from %s within %" G_GINT64_FORMAT " s; going on without it (%s sets the time)",
	    g_getenv(DEBUGINFOD_URLS_ENV_VAR), server->silence_limit_seconds, DEBUGINFOD_TIMEOUT_ENV_VAR);
}

/* Non-zero ends the download. Until bytes flow, the library passes a count of its calls, and no total. */
static int on_progress(G_GNUC_UNUSED debuginfod_client *client, long received, long expected)
{
	struct download *download = current_download;
	struct symbol_server *server = download->server;
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&server->lock);
	int64_t now_us = g_get_monotonic_time();

	if (expected > 0 && received != download->received_bytes) {
		server->received_bytes += received - download->received_bytes;
		server->expected_bytes += expected - download->expected_bytes;
		*download = (struct download){ server, received, expected, now_us };
	}
	if (!server->given_up)
		progress_update(&server->progress, server->received_bytes, server->expected_bytes);
	if (server->silence_limit_seconds <= 0 ||
	    (now_us - download->last_heard_us) / G_USEC_PER_SEC < server->silence_limit_seconds)
		return 0;
	give_up(server);
	return 1;
}

static debuginfod_client *begin_download(struct symbol_server *server)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&server->lock);
	debuginfod_client *client;

	if (!server->given_up && !server->library.begin)
		server->given_up = !load_library(&server->library);
	client = server->given_up ? NULL : server->library.begin();
	if (client && server->active++ == 0)
		server->progress = progress_begin("downloading debug information");
	return client;
}

static void end_download(struct symbol_server *server, debuginfod_client *client, int result)
{
	G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&server->lock);

	server->library.end(client);
	if (result == -ETIME)
		give_up(server);
	if (--server->active == 0)
		progress_end(&server->progress);
}

char *symbol_server_fetch(struct symbol_server *server, const struct build_id *id, enum served_file file)
{
	struct download download = { .server = server, .last_heard_us = g_get_monotonic_time() };
	const struct libdebuginfod *library = &server->library;
	debuginfod_client *client = begin_download(server);
	char *path = NULL;
	int fd;

	if (!client)
		return NULL;
	current_download = &download;
	library->set_progressfn(client, on_progress);
	fd = (file == SERVED_EXECUTABLE ? library->find_executable : library->find_debuginfo)(client, id->bytes,
											      id->size, &path);
	current_download = NULL;
	end_download(server, client, fd);
	if (fd < 0)
		return NULL;
	close(fd);
	return path;
}
