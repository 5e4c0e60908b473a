/* An OpenCL driver that looks like Apple silicon's, and lets PoCL do the work.
 *
 * All of PoCL's objects lead to one table of functions, so it is enough to replace some entries.
 * The numbers are those of cl.h, and the places those of cl_icd.h. POCL is the library's path.
 */
#include <dlfcn.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    PLATFORM_INFO = 1, DEVICE_IDS = 2, DEVICE_INFO = 3, PROGRAM_FROM_SOURCE = 26, BUILD = 30,
    PROFILING_INFO = 45, SUB_DEVICES = 93, ENTRIES
};
enum { DEVICE_NOT_FOUND = -1, INVALID_VALUE = -30, INVALID_BUILD_OPTIONS = -43 };
enum { CPU = 2, DEFAULT_OR_GPU = 1 | 4, GPU = 4 };
typedef int Query(void *, unsigned, size_t, void *, size_t *);

static void *real[ENTRIES], *platform;

static int answer(const void *value, size_t size, size_t room, void *out, size_t *needed) {
    if (needed) *needed = size;
    if (out && room < size) return INVALID_VALUE;
    if (out) memcpy(out, value, size);
    return 0;
}
#define TEXT(text) answer(text, strlen(text) + 1, room, out, needed)
#define NUMBER(type, value) answer(&(type){value}, sizeof(type), room, out, needed)

int clGetPlatformInfo(void *subject, unsigned query, size_t room, void *out, size_t *needed) {
    Query *ask = real[PLATFORM_INFO];
    if (query == 0x0901) {  /* VERSION keeps PoCL's words, by which clnb knows what it needs */
        char version[1024];
        ask(subject, query, sizeof version, version, NULL);
        memcpy(version, "OpenCL 1.2", 10);
        return TEXT(version);
    }
    if (query == 0x0902) return TEXT("Apple stand-in");  /* NAME */
    if (query >= 0x0905 && query <= 0x0907) return INVALID_VALUE;  /* newer than 1.2 */
    return ask(subject, query, room, out, needed);
}

static int device_ids(void *subject, uint64_t type, unsigned room, void **out, unsigned *count) {
    if (!(type & DEFAULT_OR_GPU)) return DEVICE_NOT_FOUND;
    return ((typeof(device_ids) *)real[DEVICE_IDS])(subject, CPU, room, out, count);
}

static int device_info(void *subject, unsigned query, size_t room, void *out, size_t *needed) {
    switch (query) {
    case 0x1000: return NUMBER(uint64_t, GPU);  /* TYPE */
    case 0x1023: return NUMBER(uint64_t, 32768);  /* LOCAL_MEM_SIZE */
    case 0x102B: return TEXT("Apple stand-in GPU");  /* NAME */
    case 0x102F: return TEXT("OpenCL 1.2 ");  /* VERSION */
    case 0x103D: return TEXT("OpenCL C 1.2 ");  /* OPENCL_C_VERSION */
    case 0x1030:  /* EXTENSIONS */
        return TEXT("cl_khr_byte_addressable_store cl_khr_3d_image_writes "
                    "cl_khr_global_int32_base_atomics cl_khr_global_int32_extended_atomics "
                    "cl_khr_local_int32_base_atomics cl_khr_local_int32_extended_atomics");
    case 0x1032: case 0x1033: return NUMBER(uint64_t, 0);  /* DOUBLE_ and HALF_FP_CONFIG */
    case 0x100B: case 0x1034: case 0x103B: case 0x103C:  /* their vector widths */
    case 0x1043: return NUMBER(unsigned, 0);  /* PARTITION_MAX_SUB_DEVICES */
    case 0x1044: return NUMBER(intptr_t, 0);  /* PARTITION_PROPERTIES */
    }
    if (query > 0x104B) return INVALID_VALUE;  /* newer than 1.2 */
    return ((Query *)real[DEVICE_INFO])(subject, query, room, out, needed);
}

static void *program_from_source(void *context, unsigned count, const char **texts,
                                 const size_t *lengths, int *status) {
    const char *all[count + 1];
    size_t sizes[count + 1];
    all[0] = "#undef cl_khr_fp64\n#undef cl_khr_fp16\n#undef cl_khr_int64_base_atomics\n"
             "#undef cl_khr_int64_extended_atomics\n#undef __OPENCL_VERSION__\n"
             "#define __OPENCL_VERSION__ 120\n#define double no_doubles\n"
             "#define double2 no_doubles\n#define double3 no_doubles\n#define double4 no_doubles\n"
             "#define double8 no_doubles\n#define double16 no_doubles\n#line 1\n";
    sizes[0] = 0;
    for (unsigned n = 0; n < count; n++) {
        all[n + 1] = texts[n];
        sizes[n + 1] = lengths ? lengths[n] : 0;
    }
    typeof(program_from_source) *create = real[PROGRAM_FROM_SOURCE];
    return create(context, count + 1, all, sizes, status);
}

static int build(void *program, unsigned count, void **devices, const char *given, void *notify,
                 void *data) {
    given = given ? given : "";
    if (strstr(given, "-cl-std=CL2") || strstr(given, "-cl-std=CL3")) return INVALID_BUILD_OPTIONS;
    char options[strlen(given) + 64];
    sprintf(options, "%s -cl-single-precision-constant%s", given,
            strstr(given, "-cl-std=") ? "" : " -cl-std=CL1.2");
    return ((typeof(build) *)real[BUILD])(program, count, devices, options, notify, data);
}

/* Apple gives ticks of 125/3 ns where the specification says nanoseconds. */
static int profiling_info(void *event, unsigned query, size_t room, void *out, size_t *needed) {
    int status = ((Query *)real[PROFILING_INFO])(event, query, room, out, needed);
    if (!status && out) *(uint64_t *)out = *(uint64_t *)out * 3 / 125;
    return status;
}

static int sub_devices(void) { return INVALID_VALUE; }

static void start(void) {
    setenv("POCL_MAX_WORK_GROUP_SIZE", "256", 1);
    void *pocl = dlopen(POCL, RTLD_NOW);
    if (!pocl) return;
    void *(*find)(const char *) = dlsym(pocl, "clGetExtensionFunctionAddress");
    int (*list)(unsigned, void **, unsigned *) = find("clIcdGetPlatformIDsKHR");
    list(1, &platform, NULL);

    void **table = *(void ***)platform;
    memcpy(real, table, sizeof real);
    uintptr_t page = (uintptr_t)table & -(uintptr_t)getpagesize();
    mprotect((void *)page, (uintptr_t)(table + ENTRIES) - page, PROT_READ | PROT_WRITE);
    table[PLATFORM_INFO] = clGetPlatformInfo;
    table[DEVICE_IDS] = device_ids;
    table[DEVICE_INFO] = device_info;
    table[PROGRAM_FROM_SOURCE] = program_from_source;
    table[BUILD] = build;
    table[PROFILING_INFO] = profiling_info;
    table[SUB_DEVICES] = sub_devices;
}

int clIcdGetPlatformIDsKHR(unsigned room, void **out, unsigned *count) {
    if (!platform) start();
    if (count) *count = platform != NULL;
    if (out && room) *out = platform;
    return 0;
}

void *clGetExtensionFunctionAddress(const char *name) {
    if (!strcmp(name, "clIcdGetPlatformIDsKHR")) return clIcdGetPlatformIDsKHR;
    return strcmp(name, "clGetPlatformInfo") ? NULL : clGetPlatformInfo;
}
