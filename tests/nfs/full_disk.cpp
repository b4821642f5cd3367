// For LD_PRELOAD: denies pidfd_getfd, as Yama and Docker's seccomp profile do, and simulates a disk
// on which the file $DISK_FILE cannot grow beyond $DISK_CAPACITY bytes. If $DISK_LACKS_FALLOCATE is
// set, the file system does not support fallocate, like NFS version 3.
#include <dlfcn.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstdlib>

namespace {

int fail_with(int error) {
  errno = error;
  return -1;
}

bool exceeds_capacity(int descriptor, off_t offset, std::size_t size) {
  const char* const path = std::getenv("DISK_FILE");
  const char* const capacity = std::getenv("DISK_CAPACITY");
  struct stat expected{};
  struct stat actual{};
  return path != nullptr && capacity != nullptr && stat(path, &expected) == 0 &&
         fstat(descriptor, &actual) == 0 && actual.st_dev == expected.st_dev &&
         actual.st_ino == expected.st_ino &&
         static_cast<std::size_t>(offset) + size > std::strtoull(capacity, nullptr, 10);
}

template <class Result, class... Arguments>
Result call_real(const char* name, Arguments... arguments) {
  return reinterpret_cast<Result (*)(Arguments...)>(dlsym(RTLD_NEXT, name))(arguments...);
}

}  // namespace

extern "C" {
long model_syscall(long number, long a, long b, long c, long d, long e, long f) asm("syscall");
ssize_t model_write(int descriptor, const void* bytes, std::size_t size) asm("write");
ssize_t model_pwrite(int descriptor, const void* bytes, std::size_t size,
                     off_t offset) asm("pwrite");
int model_fallocate(int descriptor, int mode, off_t offset, off_t size) asm("fallocate");
}

long model_syscall(long number, long a, long b, long c, long d, long e, long f) {
  constexpr long pidfd_getfd_number = 438;  // Older headers lack SYS_pidfd_getfd.
  if (number == pidfd_getfd_number) return fail_with(EPERM);
  return call_real<long>("syscall", number, a, b, c, d, e, f);
}

ssize_t model_write(int descriptor, const void* bytes, std::size_t size) {
  if (exceeds_capacity(descriptor, lseek(descriptor, 0, SEEK_CUR), size)) return fail_with(ENOSPC);
  return call_real<ssize_t>("write", descriptor, bytes, size);
}

ssize_t model_pwrite(int descriptor, const void* bytes, std::size_t size, off_t offset) {
  if (exceeds_capacity(descriptor, offset, size)) return fail_with(ENOSPC);
  return call_real<ssize_t>("pwrite", descriptor, bytes, size, offset);
}

int model_fallocate(int descriptor, int mode, off_t offset, off_t size) {
  if (std::getenv("DISK_LACKS_FALLOCATE") != nullptr) return fail_with(EOPNOTSUPP);
  if (exceeds_capacity(descriptor, offset, static_cast<std::size_t>(size)))
    return fail_with(ENOSPC);
  return call_real<int>("fallocate", descriptor, mode, offset, size);
}
