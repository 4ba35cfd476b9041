/*
 * Finds the binary and the debug file of an object on this machine. One that contradicts its identity is never used.
 *
 * Each search is made once, on first use. What is found lives as long as the finder.
 */
#pragma once

#include "common/objects/binary.h"
#include "common/objects/object.h"

struct finder_opts {
	const char *symfs;     /* a root to look under, or NULL */
	GPtrArray *debug_dirs; /* const char *; or NULL */
	bool ask_servers;      /* those of DEBUGINFOD_URLS */
	bool ask_processes;    /* look in the root of the process that mapped a file, if it still runs */
	bool skip_caches;      /* leave out ~/.debug and our store, as rec does */
};

/** Safe to use from several threads. */
struct finder;

struct finder *finder_create(const struct finder_opts *opts);
void finder_destroy(struct finder *finder);
DEFINE_OWNED(finder)

/*
 * Handing files to the finder. Do so before the first search for the object. They are checked like any other.
 */

/**
 * @fd (O_PATH will do; -1 for none) is the object's file. Its path, and the paths that it names, are then looked up
 * within @root_fd (or NO_ROOT), besides the machine's debug folders. Both descriptors stay the caller's.
 */
void finder_offer_file(struct finder *finder, const struct object *object, int fd, int root_fd);
void finder_offer_image(struct finder *finder, const struct object *object, GBytes *image);

/** A file that the user chose. Fails if it cannot be read, or contradicts the object's identity. */
bool finder_offer_path(struct finder *finder, const struct object *object, const char *path, GError **error);

/**
 * A member of an archive. @name is ".build-id/ab/cdef.../" and then elf, debug, vdso or kallsyms; or the absolute path
 * by which an object without a build id, or a .dwo file, is known.
 */
void finder_add_member(struct finder *finder, const char *name, GBytes *content);

/**
 * perf 6.1 reads build ids by path as it finishes, so it lists the wrong one for a file that was replaced meanwhile.
 * The times of the recording at @path tell. Call it before any search.
 */
void finder_note_recording(struct finder *finder, const char *path);

/*
 * Searches. A program, library or vdso; vmlinux for the kernel; the .ko for a module, by name and build id under
 * lib/modules/RELEASE and in the debug folders. NULL if there is none.
 */

/** False for anonymous memory, and for code that was made at run time. */
bool object_may_have_files(const struct object *object);

/** The file that ran. Take segments, code and .eh_frame from this one. */
const struct binary *finder_binary(struct finder *finder, const struct object *object);

/** The file with the object's DWARF, else with its full symbol table: a separate one, or the binary itself. */
const struct binary *finder_debug_file(struct finder *finder, const struct object *object);

/** The file of DWARF that the debug file shares with others (dwz). */
const struct binary *finder_shared_debug_file(struct finder *finder, const struct object *object);

/** A file that the object names, such as a .dwo, opened safely and within its root. The caller checks and frees it. */
GBytes *finder_named_file(struct finder *finder, const struct object *object, const char *path);

/** The paths (char *) that finder_named_file() has found for the object so far. The caller frees the array. */
GPtrArray *finder_named_paths(struct finder *finder, const struct object *object);

/** A copy of kallsyms that an archive or a cache holds for this kernel. The caller frees it. */
GBytes *finder_saved_kallsyms(struct finder *finder, const struct build_id *kernel);

/** Whether the recording had an identity that the binary could be checked against. */
bool finder_verified(struct finder *finder, const struct object *object);

/** One clause for an object without a binary: what is lacking, where we looked, and what was there instead. */
const char *finder_explain(struct finder *finder, const struct object *object);

/** The root that was offered for @object, which stays the finder's; else NO_ROOT. */
int finder_root(struct finder *finder, const struct object *object);

/** Whether a search may mean a download. */
bool finder_has_servers(const struct finder *finder);

const struct finder_opts *finder_options(const struct finder *finder);
