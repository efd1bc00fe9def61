package dev.millrace.gpu.internal.train;

import ai.djl.Model;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDScope;
import ai.djl.pytorch.jni.JniUtils;
import ai.djl.training.ParameterStore;
import dev.millrace.features.Features;
import dev.millrace.gpu.DeviceBatch;
import dev.millrace.gpu.internal.device.BatchOnDevice;
import dev.millrace.gpu.internal.device.CopyPlan;
import dev.millrace.gpu.internal.device.DeviceRun;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Loaders;
import dev.millrace.loaders.Run;
import dev.millrace.sampling.Stage;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Runs a model over a loader's rows outside training. */
public final class Inference {
    private Inference() {}

    /** Is given each batch and the model's outputs, which are freed when it returns. */
    @FunctionalInterface
    public interface Use {
        void accept(BatchOnDevice batch, NDList outputs);
    }

    /** Returns the loader as it is for this stage, with no row dropped. */
    public static DataLoader whole(DataLoader loader, Stage stage, @Nullable Features features) {
        DataLoader all = Loaders.forRank(loader, loader.placement().topology(), stage);
        return features == null ? all : all.encodedBy(features.keepingNegatives(1));
    }

    /** Closes the run. */
    public static void over(Run run, Model model, List<String> inputs, CopyPlan options, Use use) {
        ParameterStore store = new ParameterStore(model.getNDManager(), false);
        try (DeviceRun batches = DeviceRun.of(run, model.getNDManager(), options)) {
            for (DeviceBatch batch : batches) {
                if (batch.host().isFiller()) {
                    continue;
                }
                boolean hadAutograd = JniUtils.isGradMode();
                JniUtils.setGradMode(false);
                try (NDScope temporaries = new NDScope()) {
                    use.accept((BatchOnDevice) batch, model.getBlock().forward(store, batch.get(inputs), false));
                } finally {
                    JniUtils.setGradMode(hadAutograd);
                }
            }
        }
    }
}
