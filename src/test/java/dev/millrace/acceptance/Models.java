package dev.millrace.acceptance;

import ai.djl.Device;
import ai.djl.Model;
import ai.djl.engine.Engine;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDArrays;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDScope;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import ai.djl.nn.AbstractBlock;
import ai.djl.nn.Activation;
import ai.djl.nn.Block;
import ai.djl.nn.Parameter;
import ai.djl.nn.SequentialBlock;
import ai.djl.nn.core.Linear;
import ai.djl.nn.norm.Dropout;
import ai.djl.training.DefaultTrainingConfig;
import ai.djl.training.ParameterStore;
import ai.djl.training.evaluator.Accuracy;
import ai.djl.training.loss.Loss;
import ai.djl.training.optimizer.Optimizer;
import ai.djl.training.tracker.Tracker;
import ai.djl.util.PairList;
import dev.millrace.acceptance.Topics.Event;
import dev.millrace.gpu.OnlineTrainer;
import dev.millrace.gpu.TrainerBuilder;
import dev.millrace.kafka.KafkaSource;
import dev.millrace.loaders.Checkpoints;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.LoaderBuilder;
import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/** Small models whose weights show what they were trained on, and a process that trains them until it is killed. */
final class Models {
    static final int IDS = 260_000;

    private Models() {}

    record Point(float[] x, long label) {
        static Point of(long id) {
            return new Point(new float[] {id % 7 - 3, id % 5 - 2}, id % 7 > id % 5 ? 1 : 0);
        }
    }

    /** An embedding of width 1. Under {@link #counting}, each id's weight is how often it was trained. */
    static final class Counter extends AbstractBlock {
        private final Parameter counts = addParameter(Parameter.builder()
                .setName("counts")
                .setType(Parameter.Type.BIAS)
                .optShape(new Shape(IDS))
                .build());
        Runnable whileSaving = () -> {};

        @Override
        protected NDList forwardInternal(
                ParameterStore store, NDList inputs, boolean training, PairList<String, Object> unused) {
            return new NDList(
                    store.getValue(counts, inputs.head().getDevice(), training).take(inputs.head()));
        }

        @Override
        public Shape[] getOutputShapes(Shape[] inputs) {
            return inputs;
        }

        @Override
        public void saveParameters(DataOutputStream out) throws IOException {
            super.saveParameters(out);
            whileSaving.run();
        }
    }

    static Model of(Block block) {
        return of(block, Engine.getInstance().defaultDevice());
    }

    private static Model of(Block block, Device device) {
        Model model = Model.newInstance("test", device);
        model.setBlock(block);
        return model;
    }

    static TrainerBuilder counting(Model model) {
        Loss minusSum = new Loss("minus sum") {
            @Override
            public NDArray evaluate(NDList labels, NDList predictions) {
                return predictions.head().sum().neg();
            }
        };
        return OnlineTrainer.of(
                        model,
                        config(
                                minusSum,
                                Optimizer.sgd()
                                        .setLearningRateTracker(Tracker.fixed(1))
                                        .build()))
                .inputs("id");
    }

    static Model network() {
        return network(Engine.getInstance().defaultDevice());
    }

    static Model network(Device device) {
        return of(
                new SequentialBlock()
                        .add(Linear.builder().setUnits(16).build())
                        .add(Activation::relu)
                        .add(Dropout.builder().optRate(0.25f).build())
                        .add(Linear.builder().setUnits(2).build()),
                device);
    }

    static TrainerBuilder classifying(Model model) {
        Optimizer adam =
                Optimizer.adam().optLearningRateTracker(Tracker.fixed(0.01f)).build();
        return OnlineTrainer.of(
                        model,
                        config(Loss.softmaxCrossEntropyLoss(), adam)
                                .addEvaluator(new Accuracy())
                                .optDevices(new Device[] {model.getNDManager().getDevice()}))
                .inputs("x")
                .labels("label")
                .retention(new Checkpoints.Retention(100, 1 << 20));
    }

    static DefaultTrainingConfig config(Loss loss, Optimizer optimizer) {
        return new DefaultTrainingConfig(loss)
                .optOptimizer(optimizer)
                .optDevices(Engine.getInstance().getDevices(1));
    }

    static float[] weights(Model model) {
        try (NDScope temporaries = new NDScope()) {
            return NDArrays.concat(new NDList(model.getBlock().getParameters().values().stream()
                            .map(parameter -> parameter.getArray().reshape(-1).toType(DataType.FLOAT32, false))
                            .toList()))
                    .toFloatArray();
        }
    }

    static LoaderBuilder<Event> events(String bootstrap, String... topics) {
        return DataLoader.from(KafkaSource.topic(bootstrap, topics[0], topics)
                        .commitAs(topics[0])
                        .untilEnd()
                        .json(Event.class))
                .shuffle(7)
                .batchSize(256);
    }

    static DataLoader points(String bootstrap, String topic) {
        return events(bootstrap, topic)
                .map(event -> Point.of(event.id()))
                .batchSize(32)
                .build();
    }

    /** Arguments: counter, hanging or network; the folder; the broker; the topics. It prints a line for each step. */
    public static void main(String[] args) {
        Counter counter = new Counter();
        boolean network = args[0].equals("network");
        Model model = network ? network() : of(counter);
        AtomicInteger steps = new AtomicInteger();
        counter.whileSaving = () -> {
            if (args[0].equals("hanging") && steps.get() > 20) {
                hang();
            }
        };
        try (OnlineTrainer trainer = (network ? classifying(model) : counting(model))
                .checkpointEvery(17)
                .onStep(progress -> {
                    System.out.println("step");
                    if (steps.incrementAndGet() == 80) {
                        hang();
                    } // However slow the killer is, the end is never reached.
                })
                .open(Path.of(args[1]))) {
            trainer.train(
                    network
                            ? points(args[2], args[3])
                            : events(args[2], Arrays.copyOfRange(args, 3, args.length))
                                    .build());
        }
    }

    static void hang() {
        System.out.println("hanging");
        new CompletableFuture<Void>().orTimeout(2, TimeUnit.MINUTES).join();
    }
}
