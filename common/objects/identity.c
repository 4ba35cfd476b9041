#include "common/objects/identity.h"

#include "common/objects/safe_open.h"
#include "format/descriptor.h"

#include <elfutils/libdwelf.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/utsname.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* Takes @elf. */
static struct build_id build_id_of_elf(Elf *elf)
{
	const void *bytes;
	ssize_t size = elf_kind(elf) == ELF_K_ELF ? dwelf_elf_gnu_build_id(elf, &bytes) : 0;
	struct build_id id = size > 0 ? build_id_from(bytes, size) : (struct build_id){ 0 };

	elf_end(elf);
	return id;
}

struct build_id build_id_of_file(int fd)
{
	elf_version(EV_CURRENT);
	return build_id_of_elf(elf_begin(fd, ELF_C_READ, NULL));
}

struct build_id build_id_of_image(struct span image)
{
	elf_version(EV_CURRENT);
	return build_id_of_elf(elf_memory((char *)image.bytes, image.size));
}

static const uint8_t *take_note_field(struct cursor *notes, uint32_t size)
{
	return cursor_take(notes, ((uint64_t)size + 3) & ~UINT64_C(3));
}

struct build_id build_id_of_notes_file(const char *path)
{
	g_autoptr(GBytes) content = safe_load(NO_ROOT, path);
	struct cursor notes = cursor_over_bytes(content, false);

	while (cursor_left(&notes)) {
		uint32_t name_size = cursor_u32(&notes);
		uint32_t size = cursor_u32(&notes);
		uint32_t type = cursor_u32(&notes);
		const uint8_t *name = take_note_field(&notes, name_size);
		const uint8_t *bytes = take_note_field(&notes, size);

		if (!notes.overrun && type == NT_GNU_BUILD_ID && name_size == sizeof(ELF_NOTE_GNU) &&
		    memcmp(name, ELF_NOTE_GNU, name_size) == 0)
			return build_id_from(bytes, size);
	}
	return (struct build_id){ 0 };
}

struct build_id build_id_of_running_kernel(void)
{
	return build_id_of_notes_file("/sys/kernel/notes");
}

uint64_t content_hash_of_image(struct span image)
{
	return XXH3_64bits(image.bytes, image.size) ?: 1;
}

uint64_t content_hash_of_file(int fd)
{
	XXH3_state_t state;
	uint8_t chunk[1 << 16];
	ssize_t size;

	XXH3_INITSTATE(&state);
	XXH3_64bits_reset(&state);
	for (off_t done = 0; (size = TEMP_FAILURE_RETRY(pread(fd, chunk, sizeof(chunk), done))) > 0; done += size)
		XXH3_64bits_update(&state, chunk, size);
	return size < 0 ? 0 : XXH3_64bits_digest(&state) ?: 1;
}

struct span own_vdso_image(void)
{
	const ElfW(Ehdr) *header = (const void *)getauxval(AT_SYSINFO_EHDR);

	if (!header)
		return (struct span){ 0 };
	/* The section headers come last. */
	return (struct span){ (const uint8_t *)header,
			      header->e_shoff + (size_t)header->e_shnum * header->e_shentsize };
}

bool is_running_release(const char *release)
{
	struct utsname system;

	return release && uname(&system) == 0 && strcmp(system.release, release) == 0;
}
