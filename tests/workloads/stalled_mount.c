/*
 * A FUSE file system that gives FILE under every name, and never answers a process that runs VICTIM. The kernel then
 * keeps that process even from dying. Usage: stalled_mount FOLDER FILE VICTIM
 */
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/fuse.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <unistd.h>

static void answer(int device, const struct fuse_in_header *request, int error, void *body, size_t size)
{
	struct fuse_out_header header = { sizeof(header) + size, -error, request->unique };

	if (writev(device, (struct iovec[]){ { &header, sizeof(header) }, { body, size } }, 2) < 0)
		perror("cannot answer");
}

static int runs(unsigned pid, const char *program)
{
	char link[32], target[PATH_MAX] = "";

	snprintf(link, sizeof(link), "/proc/%u/exe", pid);
	return readlink(link, target, sizeof(target) - 1) > 0 && strcmp(target, program) == 0;
}

static struct fuse_attr attributes(uint64_t node, int file)
{
	return (struct fuse_attr){
		.ino = node,
		.size = lseek(file, 0, SEEK_END),
		.mode = (node == FUSE_ROOT_ID ? S_IFDIR : S_IFREG) | 0755,
		.nlink = 1,
	};
}

static void serve(int device, int file, const struct fuse_in_header *request)
{
	static char data[1 << 20];
	const struct fuse_read_in *range = (const void *)(request + 1);

	switch (request->opcode) {
	case FUSE_INIT:
		answer(device, request, 0, &(struct fuse_init_out){ .major = 7, .minor = 31 },
		       sizeof(struct fuse_init_out));
		break;
	case FUSE_LOOKUP:
		answer(device, request, 0, &(struct fuse_entry_out){ .nodeid = 2, .attr = attributes(2, file) },
		       sizeof(struct fuse_entry_out));
		break;
	case FUSE_GETATTR:
		answer(device, request, 0, &(struct fuse_attr_out){ .attr = attributes(request->nodeid, file) },
		       sizeof(struct fuse_attr_out));
		break;
	case FUSE_OPEN:
		answer(device, request, 0, &(struct fuse_open_out){ 0 }, sizeof(struct fuse_open_out));
		break;
	case FUSE_READ:
		answer(device, request, 0, data, pread(file, data, range->size, range->offset));
		break;
	case FUSE_FORGET:
	case FUSE_BATCH_FORGET:
	case FUSE_INTERRUPT:
		break;
	default:
		answer(device, request, ENOSYS, NULL, 0);
	}
}

int main(int argc, char **argv)
{
	static uint64_t buffer[1 << 15];
	const struct fuse_in_header *request = (const void *)buffer;
	int device = open("/dev/fuse", O_RDWR);
	int file = argc == 4 ? open(argv[2], O_RDONLY) : -1;
	char options[96];

	snprintf(options, sizeof(options), "fd=%d,rootmode=40000,user_id=0,group_id=0,allow_other", device);
	if (file < 0 || mount("stalled", argv[1], "fuse", 0, options) < 0)
		return 2;
	while (read(device, buffer, sizeof(buffer)) > 0 || errno == ENOENT) {
		if (runs(request->pid, argv[3]))
			fputs("stalled\n", stderr);
		else
			serve(device, file, request);
	}
	return 0;
}
