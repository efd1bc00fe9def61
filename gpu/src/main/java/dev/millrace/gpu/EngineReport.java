package dev.millrace.gpu;

import ai.djl.engine.Engine;
import ai.djl.engine.EngineException;
import ai.djl.engine.StandardCapabilities;
import ai.djl.pytorch.jni.LibUtils;
import ai.djl.util.Platform;
import ai.djl.util.Utils;
import dev.millrace.gpu.internal.CudaRuntime;
import dev.millrace.gpu.internal.device.Devices;
import java.nio.file.Path;
import java.util.Objects;
import java.util.StringJoiner;
import java.util.stream.Stream;

/**
 * Which build of PyTorch is loaded, and how many GPUs it can use. {@code millrace doctor} prints it.
 *
 * @param engine the name and version, or {@code "none"} if no build can be loaded
 * @param flavor {@code "cpu"}, or for a CUDA build a name such as {@code "cu128"}
 * @param advice why there is no GPU and what to do; empty if there is one
 */
public record EngineReport(String engine, String flavor, int gpus, String advice) {
    private static final String NONE = "none";
    private static final String OWN_LIBRARY = "PYTORCH_LIBRARY_PATH";
    private static final String FLAVOR = "PYTORCH_FLAVOR";
    private static final String ROUTES =
            "To let DJL download its CUDA build, set MILLRACE_CUDA=1 for the millrace command; in your own project, exclude ai.djl.pytorch:pytorch-native-cpu and set PYTORCH_FLAVOR=cu128. "
                    + "Or name a CUDA libtorch 2.7.1 of your own in PYTORCH_LIBRARY_PATH, with PYTORCH_VERSION=2.7.1 and PYTORCH_FLAVOR=cu128.";

    /** Loads the engine, as training would. That downloads a build only if none is on the class path or named. */
    public static EngineReport load() {
        Engine engine;
        try {
            engine = Engine.getEngine("PyTorch");
        } catch (EngineException e) {
            return new EngineReport(NONE, NONE, 0, whyNotLoaded(e));
        }
        boolean cuda = engine.hasCapability(StandardCapabilities.CUDA);
        int gpus = cuda ? engine.getGpuCount() : 0;
        String asked = Utils.getEnvOrSystemProperty(FLAVOR, "");
        return new EngineReport(
                engine.getEngineName() + " " + engine.getVersion(),
                !cuda ? "cpu" : asked.startsWith("cu") ? asked : "cuda",
                gpus,
                gpus > 0 ? "" : whyNoGpu(cuda));
    }

    /** Whether there was a build to load. */
    public boolean isLoaded() {
        return !engine.equals(NONE);
    }

    private static String whyNoGpu(boolean cudaBuild) {
        boolean driver = Devices.hasDriver();
        boolean runtime = Devices.canLoad(CudaRuntime.LIBRARY);
        StringJoiner advice = new StringJoiner(" ");
        if (!driver) {
            advice.add("There is no NVIDIA driver. For a GPU, install one; in a container, also pass the GPU in.");
        }
        if (!runtime) {
            advice.add(
                    "The CUDA runtime, with which DJL counts GPUs, was not found. Install version 12.8 or later, or name its folder in the property jna.library.path.");
        }
        if (!cudaBuild) {
            advice.add("This build of PyTorch, from " + source() + ", is for the CPU only. " + ROUTES);
        } else if (driver && runtime) {
            advice.add(
                    "The CUDA runtime sees no GPU. Check nvidia-smi and CUDA_VISIBLE_DEVICES, and that the driver is new enough for the runtime.");
        }
        return advice.toString();
    }

    private static String source() {
        String own = Utils.getEnvOrSystemProperty(OWN_LIBRARY);
        String folder = LibUtils.getLibtorchPath();
        if (own == null) {
            return folder;
        }
        return Path.of(folder).startsWith(Utils.getEngineCacheDir("pytorch").toAbsolutePath()) && !own.contains(folder)
                ? folder + " since " + OWN_LIBRARY + " has no libtorch in it"
                : folder;
    }

    private static String whyNotLoaded(EngineException failure) {
        Throwable root = Stream.<Throwable>iterate(failure, Objects::nonNull, Throwable::getCause)
                .reduce(failure, (outer, inner) -> inner);
        String cause = " (" + root.getMessage() + "). ";
        String own = Utils.getEnvOrSystemProperty(OWN_LIBRARY);
        if (own != null) {
            return "The libtorch in " + own + " cannot be loaded" + cause
                    + "It must be version 2.7.1, with PYTORCH_VERSION=2.7.1, PYTORCH_FLAVOR=cu128 or cpu, and the libraries that it needs on LD_LIBRARY_PATH.";
        }
        if (!Platform.detectPlatform("pytorch").isPlaceholder()) {
            return "PyTorch cannot be loaded" + cause
                    + "It needs glibc, and a DJL_CACHE_DIR that can be written and executed.";
        }
        return Utils.isOfflineMode()
                ? "No build of PyTorch is on the class path or in DJL's cache, and DJL_OFFLINE forbids the download. Unset it for one run, or name a libtorch 2.7.1 in PYTORCH_LIBRARY_PATH."
                : "DJL could not download or load its build of PyTorch" + cause
                        + "Check the network and the space in DJL_CACHE_DIR, or name a libtorch 2.7.1 in PYTORCH_LIBRARY_PATH.";
    }
}
