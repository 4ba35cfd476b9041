/* What tells one build of a binary from another: its build id or, without one, a hash of its content. */
#pragma once

#include "format/build_id.h"
#include "format/cursor.h"

/* An id of size 0 means that there is none, or that the input is no ELF file. */

/** Reads only the headers and notes, and maps nothing, so a file that shrinks raises no signal. */
struct build_id build_id_of_file(int fd);
struct build_id build_id_of_image(struct span image);

/** From a file of bare notes: /sys/module/NAME/notes/.note.gnu.build-id. */
struct build_id build_id_of_notes_file(const char *path);
struct build_id build_id_of_running_kernel(void);

/** Never 0. */
uint64_t content_hash_of_image(struct span image);
/** The same hash, by read(). 0 if the file cannot be read. */
uint64_t content_hash_of_file(int fd);

/** The vdso of this process; empty if it has none. */
struct span own_vdso_image(void);

/** Whether this machine runs a kernel of that @release, which may be NULL. */
bool is_running_release(const char *release);
