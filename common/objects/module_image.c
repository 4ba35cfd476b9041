#include "common/objects/module_image.h"

#include "format/descriptor.h"

#include <sys/mman.h>

/* The finder has chosen the file already. */
static int find_no_debug_file(Dwfl_Module *module G_GNUC_UNUSED, void **context G_GNUC_UNUSED,
			      const char *name G_GNUC_UNUSED, Dwarf_Addr base G_GNUC_UNUSED,
			      const char *path G_GNUC_UNUSED, const char *link G_GNUC_UNUSED,
			      GElf_Word crc G_GNUC_UNUSED, char **found G_GNUC_UNUSED)
{
	return -1;
}

static bool read_section_addresses(struct module_image *image)
{
	GElf_Addr bias;
	Elf *elf = dwfl_module_getelf(image->module, &bias);

	if (!elf)
		return false;
	image->section_addresses = g_new(uint64_t, image->file->section_count);
	for (size_t i = 0; i < image->file->section_count; i++) {
		GElf_Shdr header;
		bool loaded = gelf_getshdr(elf_getscn(elf, i), &header) && (header.sh_flags & SHF_ALLOC);

		image->section_addresses[i] = loaded ? header.sh_addr : UINT64_MAX;
	}
	return true;
}

struct module_image *module_image_create(const struct binary *file)
{
	static const Dwfl_Callbacks callbacks = { .find_debuginfo = find_no_debug_file,
						  .section_address = dwfl_offline_section_address };
	/* libdwfl before 0.189 takes nothing but a file. */
	AUTO_CLOSE int fd = memfd_create("module", MFD_CLOEXEC);

	if (file->type != ET_REL || fd < 0 || !write_all(fd, file->image.bytes, file->image.size))
		return NULL;

	OWNED(module_image) image = g_new0(struct module_image, 1);

	image->file = file;
	image->session = dwfl_begin(&callbacks);
	image->module = dwfl_report_offline(image->session, "module", "module", fd);
	if (!image->module)
		return NULL;
	g_steal_fd(&fd); /* the session closes it */
	dwfl_report_end(image->session, NULL, NULL);
	return read_section_addresses(image) ? g_steal_pointer(&image) : NULL;
}

void module_image_destroy(struct module_image *image)
{
	if (!image)
		return;
	dwfl_end(image->session);
	g_free(image->section_addresses);
	g_free(image);
}

Dwarf *module_image_dwarf(struct module_image *image)
{
	Dwarf_Addr bias;

	return binary_has_dwarf(image->file) ? dwfl_module_getdwarf(image->module, &bias) : NULL;
}
