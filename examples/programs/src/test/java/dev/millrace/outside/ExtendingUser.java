package dev.millrace.outside;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.millrace.files.FileSource;
import dev.millrace.kafka.KafkaSource;
import dev.millrace.loaders.Batch;
import dev.millrace.loaders.Checkpoints;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Run;
import dev.millrace.rows.Row;
import dev.millrace.streams.StreamSource;
import dev.millrace.testkit.RecordFormatContract;
import dev.millrace.testkit.SourceContract;
import dev.millrace.testkit.StepContract;
import dev.millrace.testkit.StoreContract;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.Statement;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.serialization.StringSerializer;

/** Puts each extension through its contract, and then trains with them across a restart. The argument is a broker's address. */
public final class ExtendingUser {
    private static final String URL = "jdbc:h2:mem:user;DB_CLOSE_DELAY=-1";

    private ExtendingUser() {}

    public static void main(String[] args) throws Exception {
        try (Connection database = DriverManager.getConnection(URL);
                Statement statement = database.createStatement()) {
            statement.execute("CREATE TABLE files (name VARCHAR PRIMARY KEY, content BLOB)");
            statement.execute(
                    "CREATE TABLE events AS SELECT x * x * x id, CASEWHEN(x = 7, 'n/a', x || '.5') amount FROM SYSTEM_RANGE(1, 50)");
        }
        Path folder = Files.createTempDirectory("doubles");
        ByteBuffer doubles = ByteBuffer.allocate(40 * Double.BYTES);
        doubles.asDoubleBuffer().put(IntStream.range(0, 40).asDoubleStream().toArray());
        Path file = Files.write(folder.resolve("a.f64"), doubles.array());

        var events = StreamSource.of(new EventTable(URL));
        var numbers = FileSource.of(folder).format(new DoublesFormat()).build();

        List<EventTable.Event> rows = SourceContract.check(events, 1);
        List<Row> values = SourceContract.check(numbers, 0);
        List<long[]> tokens = RecordFormatContract.check(
                WordsFormat.TOKENS, List.of("1 2".getBytes(UTF_8)), List.of("x".getBytes(UTF_8)));
        List<long[]> packed = StepContract.check(() -> new Packer(2), List.of(new long[] {1, 2, 3}, new long[] {4, 5}));
        StoreContract.check(() -> new TableStore(URL));

        Files.delete(file);
        Files.delete(folder);
        expect(
                "Event[id=103823, amount=47.5] {value=39.0} [[1, 2]] [[1, 2], [3, 4], [5, 0]]",
                rows.get(48) + " " + values.get(39) + " " + Arrays.deepToString(tokens.toArray()) + " "
                        + Arrays.deepToString(packed.toArray()));
        expect(LongStream.rangeClosed(1, 300).boxed().toList(), packAcrossARestart(args[0]));
    }

    private static List<Long> packAcrossARestart(String broker) {
        try (var producer = new KafkaProducer<>(
                        Map.<String, Object>of("bootstrap.servers", broker),
                        new StringSerializer(),
                        new StringSerializer());
                Admin admin = Admin.create(Map.of("bootstrap.servers", broker))) {
            admin.createTopics(List.of(new NewTopic("documents", 2, (short) 1)))
                    .all()
                    .toCompletionStage()
                    .toCompletableFuture()
                    .join();
            for (int token = 1; token <= 300; token += 3) {
                var unused = producer.send(new ProducerRecord<>(
                        "documents", token % 2, null, token + " " + (token + 1) + " " + (token + 2)));
            }
        }

        var documents = KafkaSource.topic(broker, "documents").untilEnd().format(WordsFormat.TOKENS);
        var loader = DataLoader.from(documents)
                .mapWithState(() -> new Packer(8))
                .shuffle(42)
                .batchSize(4)
                .build();

        List<Long> trained = new ArrayList<>();
        for (int lastStep : new int[] {3, 100}) {
            try (Checkpoints checkpoints = Checkpoints.open(new TableStore(URL));
                    Run run = checkpoints.resume(loader)) {
                for (Batch batch : run) {
                    Arrays.stream(batch.column("value").toLongArray())
                            .filter(token -> token > 0)
                            .forEach(trained::add);
                    if (checkpoints.step(List.of(batch)) == lastStep) {
                        break;
                    }
                }
                checkpoints.save(Map.of());
            }
        }
        return trained.stream().sorted().toList();
    }

    private static void expect(Object expected, Object actual) {
        if (!expected.equals(actual)) {
            throw new AssertionError("Expected " + expected + ", got " + actual);
        }
    }
}
