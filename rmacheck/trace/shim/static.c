/* Notes a rank that has MPI linked in statically, and whose calls therefore never reach the shim.

   It does so before the program starts, so neither a short life nor a crash can hide the rank. */
#include "shim.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

/* The first module is the program itself. Its texts lie among its code only if no other part is read-only. */
static int search_program(struct dl_phdr_info *module, size_t size, void *text) {
    const ElfW(Phdr) *part, *end = module->dlpi_phdr + module->dlpi_phnum;
    int flags = PF_R | PF_X;
    for (part = module->dlpi_phdr; part < end; part++)
        if (part->p_type == PT_LOAD && part->p_flags == PF_R) flags = PF_R;
    for (part = module->dlpi_phdr; part < end; part++) {
        const char *start = (const char *)module->dlpi_addr + part->p_vaddr;
        if (part->p_type == PT_LOAD && part->p_flags == flags && memmem(start, part->p_filesz, text, strlen(text))) return 1;
    }
    return -1;
}

static bool has_text(const char *text) { return dl_iterate_phdr(search_program, (void *)text) > 0; }

__attribute__((constructor)) static void note_static_mpi(void) {
    const char *names[] = {RANK_VARIABLES}, *rank = NULL;
    for (int index = 0; !rank && index < LENGTH(names); index++) rank = getenv(names[index]);
    if (!rank || dlsym(RTLD_NEXT, "PMPI_Init")) return;
    int error = errno;
    dlerror();
    if (HOLDS_MPI(has_text)) note_unrecorded(atoi(rank) > 0 ? atoi(rank) : 0, STOP_STATIC_MPI);
    errno = error;
}
