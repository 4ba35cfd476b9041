# libseccomp knows the numbers of the system calls of every architecture.
REC_PACKAGES += libseccomp
REP_PACKAGES += libseccomp
