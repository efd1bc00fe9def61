package dev.millrace.acceptance;

import dev.millrace.features.Features;
import dev.millrace.gpu.EmbeddingOptions;
import dev.millrace.gpu.OnlineTrainer;
import dev.millrace.gpu.TableModel;
import dev.millrace.gpu.TrainerBuilder;
import dev.millrace.loaders.Checkpoints;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import dev.millrace.loaders.LoaderBuilder;
import java.nio.file.Path;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicInteger;

/** Clicks in which only the ids tell, and a process that learns them until it is killed. */
final class Shop {
    /** Small enough that rows are evicted, expire and wait for admission all the time. */
    static final EmbeddingOptions CRAMPED =
            EmbeddingOptions.DEFAULT.width(256).memory(2 << 20).admitAfter(2).expireAfter(12);

    private Shop() {}

    record Click(String user, long itemId, double price, long clicked) {
        /** One in ten is clicked, and the best AUC is 0.8. */
        static Click of(long row) {
            SplittableRandom random = new SplittableRandom(row);
            int user = random.nextInt(400);
            int item = random.nextInt(200);
            double logOdds = -2.7 + (user % 2 == 0 ? 1 : -1) + (item % 3 - 1);
            return new Click(
                    "u" + user, item, random.nextDouble(), random.nextDouble() < 1 / (1 + Math.exp(-logOdds)) ? 1 : 0);
        }
    }

    static LoaderBuilder<Click> clicks(long from, int count) {
        return DataLoader.from(Dataset.byRow(count, row -> Click.of(from + row)))
                .shuffle(0)
                .batchSize(256);
    }

    static DataLoader topic(String bootstrap, String topic) {
        return Models.events(bootstrap, topic)
                .map(event -> {
                    Click click = Click.of(event.id());
                    return new Click(
                            click.user + "/" + event.id() % 3 + "/" + event.id() / 9000,
                            click.itemId + event.id() / 100,
                            click.price,
                            click.clicked);
                })
                .build();
    }

    static TrainerBuilder trainer(TableModel model) {
        return model.trainer().checkpointEvery(7).retention(new Checkpoints.Retention(1000, 1 << 24));
    }

    /** Arguments: the folder, the broker, the topic and the features. It prints a line for each step, and never gets to the end. */
    public static void main(String[] args) {
        Path folder = Path.of(args[0]);
        AtomicInteger steps = new AtomicInteger();
        try (TableModel model = TableModel.create(Features.fromJson(args[3]), CRAMPED);
                OnlineTrainer trainer = trainer(model)
                        .onStep(progress -> {
                            System.out.println("step");
                            if (steps.incrementAndGet() == 20) {
                                Models.hang();
                            }
                        })
                        .open(folder)) {
            trainer.train(topic(args[1], args[2]));
        }
    }
}
