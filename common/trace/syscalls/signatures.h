/* The arguments of every system call, by the call's name. */
#pragma once

/** " NAME:KIND NAME...", where a missing kind means hex (see kinds.h); NULL for a call that we do not know. */
const char *signature_find(const char *name);
