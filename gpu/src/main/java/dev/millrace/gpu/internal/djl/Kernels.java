package dev.millrace.gpu.internal.djl;

import static java.util.Objects.requireNonNull;

import ai.djl.Device;
import ai.djl.engine.Engine;
import ai.djl.engine.EngineException;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import ai.djl.pytorch.engine.PtNDArray;
import ai.djl.pytorch.engine.PtNDManager;
import ai.djl.pytorch.jni.IValue;
import ai.djl.pytorch.jni.JniUtils;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.lang.invoke.MethodHandle;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;

/**
 * PyTorch's fused operations, through a TorchScript module of ours. Each takes the place of many calls, and on a GPU of many kernels.
 * A result joins the manager of the first array.
 */
public final class Kernels {
    private static final MethodHandle RUN = Jni.method(
            "moduleRunMethod", long.class, long.class, String.class, long[].class, boolean.class, boolean.class);
    private static final MethodHandle TO_TENSOR = Jni.method("iValueToTensor", long.class, long.class);
    private static final MethodHandle DELETE = Jni.method("torchDeleteIValue", void.class, long.class);

    private final long module;

    /** Lasts as long as the process. */
    private static final class Loaded {
        static final Kernels KERNELS = CompletableFuture.supplyAsync(
                        Kernels::new, task -> new Thread(task, "millrace-kernels").start())
                .join();
    }

    /** A method keeps the plan of its first call. Left to optimise that, PyTorch would round later calls differently, and compile code for a GPU. The switch is the thread's. */
    private Kernels() {
        try (NDManager manager = Managers.unlisted(Engine.getEngine("PyTorch"), Device.cpu())) {
            JniUtils.setGraphExecutorOptimize(false);
            module = JniUtils.loadModuleHandle(new ByteArrayInputStream(archive()), Device.cpu(), true, false);
            List<NDArray> one = List.of(manager.zeros(new Shape(1, 2)));
            readings(one, one);
            adam(one, one, one, one, new double[] {0, 0, 1, 0, 0, 1}, false);
            classLoss(one.get(0), manager.zeros(new Shape(1), DataType.INT64));
            factorization(one);
        } catch (IOException e) {
            throw new UncheckedIOException(e);
        }
    }

    public static Kernels get() {
        return Loaded.KERNELS;
    }

    /** Returns, as float64, the norm of each measured array and then the elements of each whole one. */
    NDArray readings(List<NDArray> measured, List<NDArray> whole) {
        return run("readings", (whole.isEmpty() ? measured : whole).get(0), listOf(measured), listOf(whole));
    }

    /**
     * Takes Adam's step for contiguous float32 weights, and zeroes their gradients.
     *
     * @param settings the rate with its correction for bias, the decay, the gradients' scale, the two betas and epsilon
     */
    void adam(
            List<NDArray> weights,
            List<NDArray> gradients,
            List<NDArray> means,
            List<NDArray> variances,
            double[] settings,
            boolean decoupled) {
        run(
                        "adam",
                        gradients.get(0),
                        listOf(weights),
                        listOf(gradients),
                        listOf(means),
                        listOf(variances),
                        IValue.listFrom(settings),
                        IValue.from(decoupled))
                .close();
    }

    /** Returns the mean cross entropy of int64 classes [rows], from a score for each class or from the log odds of the second. */
    public NDArray classLoss(NDArray scores, NDArray classes) {
        return run("class_loss", scores, IValue.from((PtNDArray) scores), IValue.from((PtNDArray) classes));
    }

    /** Takes a bias and then factors for each field, and returns [rows, 1]: the biases plus the product of each two fields' factors. */
    public NDArray factorization(List<NDArray> fields) {
        return run("factorization", fields.get(0), listOf(fields));
    }

    /** DJL's public way there turns autograd off. */
    private NDArray run(String method, NDArray first, IValue... arguments) {
        long[] handles = new long[arguments.length];
        Arrays.setAll(handles, i -> arguments[i].getHandle());
        try {
            long result = (long) RUN.invokeExact(module, method, handles, true, false);
            long tensor = (long) TO_TENSOR.invokeExact(result);
            DELETE.invokeExact(result);
            return new PtNDArray((PtNDManager) first.getManager(), tensor);
        } catch (RuntimeException | Error e) {
            throw e;
        } catch (Throwable e) {
            throw new EngineException(e);
        } finally {
            for (IValue argument : arguments) {
                argument.close();
            }
        }
    }

    private static IValue listOf(List<NDArray> arrays) {
        return IValue.listFrom(arrays.toArray(new PtNDArray[0]));
    }

    /** The pickles say that there are no constants, and that the module is a Kernels with no attributes. */
    private static byte[] archive() throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (ZipOutputStream zip = new ZipOutputStream(bytes);
                InputStream code = requireNonNull(Kernels.class.getResourceAsStream("kernels.torchscript"))) {
            for (Map.Entry<String, byte[]> entry : Map.of(
                            "version", "3".getBytes(StandardCharsets.ISO_8859_1),
                            "constants.pkl", "\200\002).".getBytes(StandardCharsets.ISO_8859_1),
                            "data.pkl", "\200\002c__torch__\nKernels\n)\201}b.".getBytes(StandardCharsets.ISO_8859_1),
                            "code/__torch__.py", code.readAllBytes())
                    .entrySet()) {
                zip.putNextEntry(new ZipEntry("kernels/" + entry.getKey()));
                zip.write(entry.getValue());
            }
        }
        return bytes.toByteArray();
    }
}
