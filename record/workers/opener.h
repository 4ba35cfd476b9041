/*
 * The worker that finds a mapped file through its process's own view of the file system, and reads its identity.
 * Each request has a thread to itself, so that one that stalls holds up no other.
 */
#pragma once

#include "format/record.h"
#include "record/workers/channel.h"
#include "record/workers/hold.h"

#define OPENER_MAX_THREADS 96

/** The path that asks it only to read a range of the thread's stack. */
#define OPEN_STACK "[stack]"

/** The body of MESSAGE_OPEN, followed by the path. An empty path asks only about the process. */
struct open_request {
	uint64_t serial;
	uint32_t tid;
	uint32_t lineage[LINEAGE_MAX]; /* the pid, its parent's and so on; 0 where they are not known */
	uint64_t start, size;
	struct build_id build_id;
	struct inode_id inode;
	uint64_t time;	    /* of the mapping; 0 if it is older than the recording */
	uint64_t copy_room; /* the most that a copy may take */
};

enum open_reply_fd {
	OPEN_FILE,
	OPEN_ROOT, /* only if it is not ours */
	OPEN_NAMESPACE
};

struct open_reply {
	uint64_t serial;
	struct build_id build_id; /* the request's, or else the file's */
	uint64_t content_hash;	  /* of an ELF file without one */
	bool has_root;
	uint64_t root_mount, root_inode;
	struct mapped_file file;
};

/** Serve @first and the requests that follow it, until rec goes. */
void opener_serve(int socket, struct message *first);
