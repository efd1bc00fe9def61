package dev.millrace.gpu;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import ai.djl.Device;
import ai.djl.Model;
import ai.djl.engine.Engine;
import ai.djl.ndarray.BaseNDManager;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.NDScope;
import ai.djl.ndarray.types.Shape;
import ai.djl.pytorch.engine.PtNDArray;
import ai.djl.training.GradientCollector;
import ai.djl.training.evaluator.Accuracy;
import ai.djl.training.loss.Loss;
import dev.millrace.gpu.internal.djl.Readback;
import dev.millrace.gpu.internal.djl.WeightsWriter;
import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.lang.ref.PhantomReference;
import java.lang.ref.Reference;
import java.lang.ref.ReferenceQueue;
import java.lang.reflect.Field;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Nothing that autograd needs is freed, and nothing that a read makes is left. */
class NativeMemoryTest {
    /** Has the collector free what it can, and then writes over that memory. */
    private static List<ByteBuffer> collectAndOverwrite() {
        ReferenceQueue<Object> freed = new ReferenceQueue<>();
        Reference<Object> last = new PhantomReference<>(ByteBuffer.allocateDirect(4), freed);
        System.gc();
        try {
            assertThat(freed.remove(10_000)).isSameAs(last);
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
        List<ByteBuffer> junk = new ArrayList<>();
        for (int i = 0; i < 2000; i++) {
            junk.add(ByteBuffer.allocateDirect(4).putInt(0, -1));
        }
        return junk;
    }

    /** Each test has a thread that no trainer has been on. */
    private static void onANewThread(Runnable test) {
        CompletableFuture.runAsync(test, task -> new Thread(task).start()).join();
    }

    @ParameterizedTest
    @ValueSource(ints = {1, 2})
    void arithmeticWithJavaNumbers_inTheTrainer_survivesACollection(int accumulate) {
        Loss collecting = new Loss("collecting") {
            @Override
            public NDArray evaluate(NDList labels, NDList predictions) {
                NDArray loss;
                try (NDScope own = new NDScope()) {
                    loss = Loss.l2Loss().evaluate(labels, predictions).mul(6).div(3.0f);
                    NDScope.unregister(loss);
                }
                assertThat(collectAndOverwrite()).isNotEmpty();
                return loss;
            }
        };
        onANewThread(() -> {
            try (Model model = Line.withWeight(0)) {
                Line.trainer(model, Line.config(collecting, Line.sgd(0.05f).build()))
                        .accumulate(accumulate)
                        .fit(Line.points(4 * accumulate, 1, 1), 1);

                assertThat(Line.weight(model)).isCloseTo((float) (1 - Math.pow(0.9, 4)), within(1e-6f));
            }
        });
    }

    @Test
    void arithmeticWithJavaNumbers_inALoop_survivesACollection() {
        onANewThread(() -> {
            try (NDManager manager = NDManager.newBaseManager(Device.cpu());
                    DeviceBatches batches = DeviceBatches.open(Line.points(3, 2, 0), manager);
                    GradientCollector collector = Engine.getInstance().newGradientCollector()) {
                NDArray weight = manager.ones(new Shape(1));
                weight.setRequiresGradient(true);
                NDArray total = manager.zeros(new Shape());
                for (DeviceBatch batch : batches) {
                    total = total.add(weight.mul(0.25f).mul(batch.get("x")).sum());
                }
                assertThat(collectAndOverwrite()).isNotEmpty();
                collector.backward(total);

                assertThat(weight.getGradient().toFloatArray()).containsExactly(1.5f);
            }
        });
    }

    @Test
    void aStep_readsTheDeviceOnce_andLeavesNothing() {
        List<Long> reads = new ArrayList<>();
        List<Integer> held = new ArrayList<>();
        try (Model model = Line.withWeight(0)) {
            var config = Line.config(
                            Loss.l2Loss(), Line.sgd(0.1f).optClipGrad(0.5f).build())
                    .addEvaluator(new Accuracy())
                    .addEvaluator(Loss.l1Loss())
                    .addEvaluator(new Auc());
            Line.trainer(model, config)
                    .accumulate(2)
                    .onStep(progress -> {
                        reads.add(Readback.count() - progress.steps());
                        held.add(resources(model.getNDManager()));
                    })
                    .fit(Line.points(20, 1, 1), 1);
        }

        assertThat(reads).hasSize(11).containsOnly(reads.get(0));
        assertThat(held).containsOnly(held.get(0));
    }

    @Test
    void savingFromAnotherDevice_leavesNoCopyAndNoManager() throws Exception {
        try (Model model = Line.withWeight(3)) {
            ByteArrayOutputStream djls = new ByteArrayOutputStream();
            model.getBlock().saveParameters(new DataOutputStream(djls));
            // DJL then takes the way that it does for a GPU's array.
            Field device = PtNDArray.class.getDeclaredField("device");
            device.setAccessible(true);
            device.set(Line.array(model), Device.gpu());
            int before = resources(model.getNDManager());

            ByteArrayOutputStream ours = new ByteArrayOutputStream();
            WeightsWriter.write(model.getBlock(), new DataOutputStream(ours));

            assertThat(ours.toByteArray()).isEqualTo(djls.toByteArray());
            assertThat(resources(model.getNDManager())).isEqualTo(before);
            Line.array(model).encode();
            assertThat(resources(model.getNDManager())).as("DJL's own way").isGreaterThan(before);
        }
    }

    static int resources(NDManager manager) {
        try {
            Field field = BaseNDManager.class.getDeclaredField("resources");
            field.setAccessible(true);
            return ((Map<?, ?>) field.get(manager)).size();
        } catch (ReflectiveOperationException e) {
            throw new LinkageError("This version of DJL is not supported", e);
        }
    }
}
