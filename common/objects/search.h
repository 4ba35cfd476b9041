/* The finder's own parts: one search, which checks each candidate, and the places that candidates come from. */
#pragma once

#include "common/objects/finder.h"

/** What all searches share. */
struct places {
	struct finder_opts opts;
	GPtrArray *debug_folders; /* char *: the user's, then the system's */
	GPtrArray *caches;	  /* char *: folders in perf's layout */
	struct module_index *modules;
	struct symbol_server *server; /* or NULL */
	GArray *recordings;	      /* struct statx of the files being read */
	GMutex members_lock;
	GHashTable *members; /* of archives: name -> GBytes */
};

void places_init(struct places *places, const struct finder_opts *opts);
void places_deinit(struct places *places);

/** A new reference, or NULL. */
GBytes *places_member(struct places *places, const char *name);

enum search_goal {
	SEARCH_BINARY,
	SEARCH_DEBUG_FILE,
	SEARCH_ANY /* whatever has the build id */
};

struct search {
	struct places *places;
	const struct object *object;
	int root_fd;
	enum search_goal goal;
	struct build_id build_id; /* that a candidate must have, if any */
	bool has_crc;		  /* a debug link's, which counts where there is no build id */
	uint32_t crc;
	GBytes *supplement_checksum; /* what stands for the build id of a dwz file in DWARF 5 */

	struct binary *found; /* a debug file without DWARF is kept while the search goes on */
	bool done;
	bool verified;
	bool misidentified; /* the recorded build id is another file's */
	char *refusal;	    /* why the first file that was there could not be used */
};

/** Where a path leads, which decides how it is opened, and whether an inode number can be expected to match. */
enum path_origin {
	PATH_RECORDED, /* the object's own, in its root or under --symfs */
	PATH_IN_ROOT,  /* another path there */
	PATH_LOCAL     /* on this machine, as it stands */
};

/* Each of these does nothing once the search is done. */
void search_try_bytes(struct search *search, const char *label, GBytes *bytes, int fd);
void search_try_path(struct search *search, enum path_origin origin, const char *format, ...) G_GNUC_PRINTF(3, 4);
void search_try_member(struct search *search, const char *name);

/** Map the file at @path, as search_try_path() would. */
GBytes *search_load(const struct search *search, enum path_origin origin, const char *path);

/* The candidates for each goal, in order. */
void search_for_binary(struct search *search);
/** @binary may be NULL. */
void search_for_debug_file(struct search *search, const struct binary *binary);
void search_for_shared_debug_file(struct search *search, const struct binary *debug);

/** The checksum in the binary's .debug_sup, or NULL. @path, if not NULL, gets a copy of the name beside it. */
GBytes *supplement_link_read(const struct binary *binary, char **path);

/** One clause on a search for a binary that found none. */
char *search_explain(const struct search *search);
