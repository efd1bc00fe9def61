package dev.millrace.bench.sweep;

import ai.djl.Device;
import ai.djl.Model;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.DataType;
import ai.djl.nn.SequentialBlock;
import ai.djl.nn.core.Linear;
import ai.djl.training.DefaultTrainingConfig;
import ai.djl.training.loss.Loss;
import ai.djl.training.optimizer.Optimizer;
import akka.NotUsed;
import akka.actor.ActorSystem;
import akka.stream.javadsl.JavaFlowSupport;
import akka.stream.javadsl.Source;
import com.typesafe.config.ConfigFactory;
import dev.millrace.gpu.DeviceBatch;
import dev.millrace.gpu.DeviceBatches;
import dev.millrace.gpu.DjlDataset;
import dev.millrace.gpu.OnlineTrainer;
import dev.millrace.loaders.Batch;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.LoaderBuilder;
import dev.millrace.loaders.Run;
import dev.millrace.rows.ColumnType;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.concurrent.CancellationException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Function;
import java.util.function.IntPredicate;

/** The ways in which a program gets a loader's batches. Each opens and closes its run. */
final class Ways implements AutoCloseable {
    static final String DEVICE = "DeviceBatches";
    private final ActorSystem system = ActorSystem.create(
            "sweep",
            ConfigFactory.parseString("akka { loglevel = OFF, stdout-loglevel = OFF }")
                    .withFallback(ConfigFactory.load()));
    private final NDManager manager = NDManager.newBaseManager(Device.cpu());

    interface Way {
        void drain(LoaderBuilder<?> rows, IntPredicate more) throws Exception;
    }

    Map<String, Way> all() {
        Map<String, Way> all = new LinkedHashMap<>();
        all.put(DEVICE, this::onDevice);
        all.put("loop", Ways::loop);
        all.put("loop, own ActorSystem", (rows, more) -> loop(rows.actorSystem(system), more));
        all.put("source()", (rows, more) -> streamed(rows, Run::source, more));
        all.put(
                "publisher()",
                (rows, more) -> streamed(rows, run -> JavaFlowSupport.Source.fromPublisher(run.publisher()), more));
        all.put("DjlDataset", this::asDjl);
        all.put("trainer", Ways::train);
        return all;
    }

    private void onDevice(LoaderBuilder<?> rows, IntPredicate more) {
        try (DeviceBatches batches = DeviceBatches.open(rows.build(), manager)) {
            for (DeviceBatch batch : batches) {
                if (!more.test(batch.size())) {
                    break;
                }
            }
        }
    }

    private static void loop(LoaderBuilder<?> rows, IntPredicate more) {
        loop(rows.build(), more);
    }

    static void loop(DataLoader loader, IntPredicate more) {
        try (Run run = loader.open()) {
            for (Batch batch : run) {
                if (!more.test(read(batch))) {
                    break;
                }
            }
        }
    }

    private void streamed(LoaderBuilder<?> rows, Function<Run, Source<Batch, NotUsed>> way, IntPredicate more) {
        try (Run run = rows.actorSystem(system).build().open()) {
            way.apply(run)
                    .takeWhile(batch -> {
                        run.acknowledge(batch);
                        return more.test(read(batch));
                    })
                    .run(system)
                    .toCompletableFuture()
                    .join();
        }
    }

    private void asDjl(LoaderBuilder<?> rows, IntPredicate more) {
        try (DjlDataset dataset = DjlDataset.of(rows.build()).data("score").labels("sold")) {
            for (ai.djl.training.dataset.Batch batch : dataset.getData(manager)) {
                try (batch) {
                    if (!more.test(batch.getSize())) {
                        break;
                    }
                }
            }
        }
    }

    /** The smallest model there is, so that the loader and the trainer's own work show. */
    private static void train(LoaderBuilder<?> rows, IntPredicate more) {
        try (Model model = Model.newInstance("sweep", Device.cpu())) {
            model.setBlock(new SequentialBlock()
                    .addSingleton(x -> x.toType(DataType.FLOAT32, false).reshape(-1, 1))
                    .add(Linear.builder().setUnits(2).build()));
            var config = new DefaultTrainingConfig(Loss.softmaxCrossEntropyLoss())
                    .optOptimizer(Optimizer.adam().build())
                    .optDevices(new Device[] {Device.cpu()});
            AtomicLong seen = new AtomicLong();
            OnlineTrainer.of(model, config)
                    .inputs("score")
                    .labels("sold")
                    .onStep(progress -> {
                        if (!more.test((int) (progress.rows() - seen.getAndSet(progress.rows())))) {
                            throw new Enough();
                        }
                    })
                    .fit(rows.build(), 1);
        } catch (Enough expected) {
            // The pass has had its time.
        }
    }

    private static final class Enough extends CancellationException {
        private static final long serialVersionUID = 1;
    }

    /** A batch on the host has copied nothing until it is read. */
    private static int read(Batch batch) {
        for (String name : batch.schema().names()) {
            if (batch.schema().type(name) instanceof ColumnType.Dense) {
                var unused = batch.column(name).toTensor();
            }
        }
        return batch.size();
    }

    @Override
    public void close() {
        manager.close();
        var unused = system.terminate();
    }
}
