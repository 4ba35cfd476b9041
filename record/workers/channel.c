#include "record/workers/channel.h"

#include "format/descriptor.h"

#include <poll.h>
#include <sys/socket.h>

#define MESSAGE_MAX_SIZE (512u << 20)

struct envelope {
	uint32_t kind, size;
	uint32_t attached; /* a bit for each of the message's descriptors that is there */
};

union attachment {
	struct cmsghdr header;
	char bytes[CMSG_SPACE(MESSAGE_MAX_FDS * sizeof(int))];
};

void message_clear(struct message *message)
{
	g_clear_pointer(&message->body, g_free);
	message->size = 0;
	for (size_t i = 0; i < MESSAGE_MAX_FDS; i++)
		clear_fd(&message->fds[i]);
}

static bool wait_for(int socket, short events, int64_t deadline_us)
{
	int ready;

	do {
		int64_t left_ms = (deadline_us - g_get_monotonic_time()) / 1000 + 1;

		ready = poll(&(struct pollfd){ socket, events }, 1,
			     deadline_us == NO_DEADLINE ? -1 : CLAMP(left_ms, 0, INT_MAX));
	} while (ready < 0 && errno == EINTR);
	return ready > 0;
}

bool channel_wait(int socket, int64_t deadline_us)
{
	return wait_for(socket, POLLIN, deadline_us);
}

static void skip_parts(struct msghdr *header, size_t size)
{
	while (header->msg_iovlen && size >= header->msg_iov->iov_len) {
		size -= header->msg_iov->iov_len;
		header->msg_iov++;
		header->msg_iovlen--;
	}
	if (header->msg_iovlen)
		*header->msg_iov =
			(struct iovec){ (char *)header->msg_iov->iov_base + size, header->msg_iov->iov_len - size };
}

/* Descriptors travel with the first byte. Afterwards @header->msg_controllen tells how much of them came. */
static bool transfer(int socket, short direction, struct msghdr *header, int64_t deadline_us)
{
	struct msghdr rest = { 0 };

	for (struct msghdr *next = header; next->msg_iovlen;) {
		ssize_t done = direction == POLLOUT ? sendmsg(socket, next, MSG_DONTWAIT | MSG_NOSIGNAL)
						    : recvmsg(socket, next, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);

		if (done > 0) {
			rest = (struct msghdr){ .msg_iov = next->msg_iov, .msg_iovlen = next->msg_iovlen };
			next = &rest;
			skip_parts(next, done);
		} else if (!done || errno != EAGAIN || !wait_for(socket, direction, deadline_us)) {
			return false;
		}
	}
	return true;
}

bool channel_send(int socket, enum message_kind kind, const void *body, size_t size, const int *fds,
		  int64_t deadline_us)
{
	struct envelope envelope = { kind, size };
	struct iovec parts[] = { { &envelope, sizeof(envelope) }, { (void *)body, size } };
	struct msghdr header = { .msg_iov = parts, .msg_iovlen = G_N_ELEMENTS(parts) };
	union attachment attachment = { .bytes = { 0 } };
	size_t used = 0;

	for (size_t i = 0; fds && i < MESSAGE_MAX_FDS; i++) {
		if (fds[i] < 0)
			continue;
		envelope.attached |= 1u << i;
		memcpy(CMSG_DATA(&attachment.header) + used, &fds[i], sizeof(int));
		used += sizeof(int);
	}
	if (used) {
		attachment.header.cmsg_len = CMSG_LEN(used);
		attachment.header.cmsg_level = SOL_SOCKET;
		attachment.header.cmsg_type = SCM_RIGHTS;
		header.msg_control = &attachment;
		header.msg_controllen = CMSG_SPACE(used);
	}
	return size <= MESSAGE_MAX_SIZE && transfer(socket, POLLOUT, &header, deadline_us);
}

/* A process at its limit of descriptors gets fewer than were sent. Then the message has none. */
static void take_fds(struct message *message, const union attachment *attachment, uint32_t attached)
{
	size_t length = MAX(attachment->header.cmsg_len, CMSG_LEN(0)) - CMSG_LEN(0);
	struct cursor data = cursor_over(CMSG_DATA(&attachment->header), length, false);
	bool whole = length == __builtin_popcount(attached % (1u << MESSAGE_MAX_FDS)) * sizeof(int);

	for (size_t i = 0; whole && i < MESSAGE_MAX_FDS; i++)
		if (attached >> i & 1)
			message->fds[i] = cursor_u32(&data);
	while (cursor_left(&data) >= sizeof(int))
		close(cursor_u32(&data));
}

bool channel_receive(int socket, struct message *message, int64_t deadline_us)
{
	struct envelope envelope = { 0 };
	union attachment attachment = { .bytes = { 0 } };
	struct msghdr header = {
		.msg_iov = &(struct iovec){ &envelope, sizeof(envelope) },
		.msg_iovlen = 1,
		.msg_control = &attachment,
		.msg_controllen = sizeof(attachment),
	};
	bool received = transfer(socket, POLLIN, &header, deadline_us);

	message_clear(message);
	take_fds(message, &attachment, envelope.attached);
	if (!received || envelope.size > MESSAGE_MAX_SIZE)
		return false;
	message->kind = envelope.kind;
	message->size = envelope.size;
	message->body = g_malloc(envelope.size);
	header = (struct msghdr){ .msg_iov = &(struct iovec){ message->body, message->size }, .msg_iovlen = 1 };
	return !message->size || transfer(socket, POLLIN, &header, deadline_us);
}
