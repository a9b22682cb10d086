/* `stiction devices` lists the CPU and the CUDA devices. */
#include "host/cli/commands.h"

static Exit add_device(cJSON *list, int index, bool as_json) {
    stx_device device = stx_device_defaults();
    CHECK_STX(stx_device_describe(index, &device, &error));
    cJSON *entry = cJSON_CreateObject();
    cJSON_AddItemToArray(list, entry);
    cJSON_AddStringToObject(entry, "backend", index == STX_HOST ? "cpu" : "cuda");
    if (index != STX_HOST)
        cJSON_AddNumberToObject(entry, "device", index);
    cJSON_AddStringToObject(entry, "name", device.name);
    cJSON_AddStringToObject(entry, "architecture", device.architecture);
    cJSON_AddNumberToObject(entry, "processors", (double)device.processors);
    cJSON_AddNumberToObject(entry, "memory", (double)device.memory);
    if (as_json)
        return EXIT_DONE;
    if (index == STX_HOST)
        printf("cpu      ");
    else
        printf("cuda %-4d", index);
    printf("%s, %s, %d %s, %.1f GB\n", device.name, device.architecture, (int)device.processors,
           index == STX_HOST ? "threads" : "multiprocessors", (double)device.memory / 1e9);
    return EXIT_DONE;
}

Exit devices_command(const Arguments *arguments, const stx_model *model) {
    (void)model;
    cJSON *result = cJSON_CreateObject(), *list = cJSON_AddArrayToObject(result, "devices");
    stx_error cuda_error;
    int count = 0;
    if (stx_cuda_device_count(&count, &cuda_error) != STX_OK)
        cJSON_AddStringToObject(result, "cuda_unavailable", cuda_error.message);
    Exit status = EXIT_DONE;
    for (int index = STX_HOST; index < count && status == EXIT_DONE; index++)
        status = add_device(list, index, arguments->json);
    if (arguments->json && status == EXIT_DONE)
        print_result(result, true);
    else if (count == 0)
        puts(cuda_error.message);
    cJSON_Delete(result);
    return status;
}
