package dev.millrace.acceptance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.millrace.loaders.Batch;
import dev.millrace.loaders.Checkpoints;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import dev.millrace.loaders.Journal;
import dev.millrace.loaders.Run;
import dev.millrace.spi.ConditionalStore;
import java.io.ByteArrayInputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class StandbyTest {
    private static final Duration LEASE = Duration.ofSeconds(1);
    private static final DataLoader ROWS = Resuming.quick(
            DataLoader.from(Dataset.byRow(100, Topics.Event::new)).batchSize(1));

    @TempDir
    Path folder;

    private final String prefix = S3Server.prefix();

    private Checkpoints standBy(S3Server.Wire wire) {
        return Checkpoints.standBy(S3Server.over(wire).checkpoints(prefix), Checkpoints.Retention.DEFAULT, LEASE);
    }

    private static void save(Checkpoints checkpoints, Iterator<Batch> loop, String text) {
        checkpoints.step(List.of(loop.next()));
        checkpoints.save(Map.of("text", out -> out.writeUTF(text)));
    }

    private static String textOf(Checkpoints checkpoints) {
        return checkpoints.latest().orElseThrow().read("text", in -> in.readUTF());
    }

    /** A save makes about fourteen requests. */
    @ParameterizedTest
    @ValueSource(ints = {0, 1, 2, 3, 5, 7})
    void trainerThatFreezesAtAnyRequestOfASave_changesNothingOnceItWakes(int frozenAt) throws Exception {
        AtomicInteger untilFrozen = new AtomicInteger(Integer.MAX_VALUE);
        CompletableFuture<Void> woken = new CompletableFuture<>();
        Checkpoints first = standBy((request, onward) -> {
            if (untilFrozen.getAndDecrement() <= 0) {
                woken.join();
            }
            return S3Server.SOUND.pass(request, onward);
        });
        try (first;
                Run run = first.resume(ROWS)) {
            Iterator<Batch> loop = run.iterator();
            IntStream.range(0, 3).forEach(step -> save(first, loop, "first"));
            untilFrozen.set(frozenAt);
            CompletableFuture<Void> saving = CompletableFuture.runAsync(
                    () -> IntStream.range(0, 9).forEach(step -> save(first, loop, "first")),
                    task -> new Thread(task).start());
            long step;
            try (Checkpoints second = standBy(S3Server.SOUND);
                    Run rest = second.resume(ROWS)) {
                Iterator<Batch> more = rest.iterator();
                IntStream.range(0, 4).forEach(each -> save(second, more, "second"));
                step = second.latest().orElseThrow().step();
                woken.complete(null);
                assertThatThrownBy(saving::join).hasMessageContaining("Another trainer has taken over " + prefix);
            } finally {
                woken.complete(null); // Or closing the first would wait for its save.
            }
            try (Checkpoints third = standBy(S3Server.SOUND)) {
                assertThat(third.latest().orElseThrow().step()).isEqualTo(step);
                assertThat(textOf(third)).isEqualTo("second");
            }
            Path copy = Checkpoints.download(S3Server.over(S3Server.SOUND).checkpoints(prefix), folder);
            assertThat(Journal.in(copy).steps(1, step)).hasSize((int) step);
            assertThat(S3Server.over(S3Server.SOUND).checkpoints(prefix).list("objects/"))
                    .hasSameSizeAs(copy.toFile().list());
        }
    }

    @Test
    void standby_waitsForSeveralLeasesWhileTheTrainerLives_overALossyWire() {
        AtomicInteger looks = new AtomicInteger();
        CompletableFuture<Checkpoints> standby;
        try (Checkpoints first = Checkpoints.standBy(
                        S3Server.over(S3Server.losing(0.1, 2)).checkpoints(prefix),
                        Checkpoints.Retention.DEFAULT,
                        LEASE.multipliedBy(2));
                Run run = first.resume(ROWS)) {
            standby = CompletableFuture.supplyAsync(
                    () -> standBy((request, onward) -> {
                        looks.incrementAndGet();
                        return S3Server.SOUND.pass(request, onward);
                    }),
                    task -> new Thread(task).start());
            await().atMost(Duration.ofSeconds(30)).until(() -> looks.get() > 60 || standby.isDone());
            assertThat(standby).isNotDone();
            Iterator<Batch> loop = run.iterator();
            IntStream.range(0, 10).forEach(step -> save(first, loop, "step " + step));
        }
        try (Checkpoints second = standby.join()) {
            assertThat(textOf(second)).isEqualTo("step 9");
        }
    }

    @Test
    void serverThatIgnoresConditions_isRefused() {
        ConditionalStore real = S3Server.over(S3Server.SOUND).checkpoints(prefix);
        assertThatThrownBy(() -> Checkpoints.open(new ConditionalStore() {

                    @Override
                    public boolean create(String name, byte[] content) throws IOException {
                        write(name, new ByteArrayInputStream(content), content.length);
                        return true;
                    }

                    @Override
                    public List<String> list(String start) throws IOException {
                        return real.list(start);
                    }

                    @Override
                    public InputStream read(String name) throws IOException {
                        return real.read(name);
                    }

                    @Override
                    public void write(String name, InputStream content, long size) throws IOException {
                        real.write(name, content, size);
                    }

                    @Override
                    public void delete(String name) throws IOException {
                        real.delete(name);
                    }
                }))
                .hasMessageContaining("ignores conditional writes");
    }

    @Test
    void indexThatGoesWhileItIsRead_isLookedForAgain() {
        AtomicReference<Checkpoints> first = new AtomicReference<>(
                Checkpoints.open(S3Server.over(S3Server.SOUND).checkpoints(prefix)));
        try (Checkpoints second = standBy((request, onward) -> {
            // Closing writes the next index and deletes this one, whose size has just been asked for.
            if (request.httpRequest().firstMatchingHeader("If-Match").isPresent()) {
                Optional.ofNullable(first.getAndSet(null)).ifPresent(Checkpoints::close);
            }
            return S3Server.SOUND.pass(request, onward);
        })) {
            assertThat(first.get()).isNull();
            assertThat(second.latest()).isEmpty();
        }
    }

    @Test
    void closing_waitsForASaveThatIsUnderWay() {
        Checkpoints checkpoints = Checkpoints.open(folder);
        try (Run run = checkpoints.resume(ROWS)) {
            checkpoints.step(List.of(run.iterator().next()));
            Thread closer = new Thread(checkpoints::close);
            checkpoints.save(Map.of("text", out -> {
                closer.start();
                await().until(() -> closer.getState() == Thread.State.BLOCKED);
                out.writeUTF("whole");
            }));
            await().until(() -> !closer.isAlive());
        }
        try (Checkpoints again = Checkpoints.open(folder)) {
            assertThat(textOf(again)).isEqualTo("whole");
        }
    }

    @Test
    void replacedSnapshot_staysForAServerThatIsFetchingIt() throws IOException {
        ConditionalStore store = S3Server.over(S3Server.SOUND).checkpoints(prefix);
        try (Checkpoints checkpoints = Checkpoints.open(store)) {
            for (String version : List.of("first", "the second")) {
                Files.writeString(checkpoints.folder().resolve("model.zip"), version);
                checkpoints.storeSnapshot();
            }
            assertThat(store.list("objects/"))
                    .filteredOn(name -> name.endsWith("model.zip"))
                    .hasSize(2);
        }
    }

    @Test
    void folder_isTakenOverWhenItsTrainerCloses_andCanBeCopiedToABucket() throws IOException {
        CompletableFuture<Checkpoints> standby;
        try (Checkpoints first = Checkpoints.open(folder);
                Run run = first.resume(ROWS)) {
            standby = CompletableFuture.supplyAsync(
                    () -> Checkpoints.standBy(folder, Checkpoints.Retention.DEFAULT), task -> new Thread(task).start());
            save(first, run.iterator(), "local");
            assertThat(standby).isNotDone();
        }
        try (Checkpoints second = standby.join()) {
            assertThat(textOf(second)).isEqualTo("local");
        }
        for (File file : folder.toFile().listFiles()) {
            S3Server.put(prefix, file.getName(), Files.readAllBytes(file.toPath()));
        }
        try (Checkpoints moved = standBy(S3Server.SOUND)) {
            assertThat(textOf(moved)).isEqualTo("local");
        }
    }

    @Test
    void conflictThatStoresNothing_leavesTheIndex() throws IOException {
        AtomicInteger conflicts = new AtomicInteger();
        ConditionalStore plain = S3Server.over(S3Server.SOUND).checkpoints(prefix);
        List<Integer> indexes = new CopyOnWriteArrayList<>();
        try (Checkpoints checkpoints = standBy((request, onward) -> {
                    if (request.httpRequest()
                                    .firstMatchingHeader("If-None-Match")
                                    .isEmpty()
                            || conflicts.getAndDecrement() <= 0) {
                        return S3Server.SOUND.pass(request, onward);
                    }
                    indexes.add(plain.list("index/").size());
                    return software.amazon.awssdk.http.HttpExecuteResponse.builder()
                            .response(software.amazon.awssdk.http.SdkHttpResponse.builder()
                                    .statusCode(409)
                                    .build())
                            .build();
                });
                Run run = checkpoints.resume(ROWS)) {
            conflicts.set(3);
            save(checkpoints, run.iterator(), "kept");
        }
        assertThat(indexes).containsExactly(1, 1, 1);
        for (String index : plain.list("index/")) {
            plain.delete(index);
        }
        assertThatThrownBy(() -> standBy(S3Server.SOUND)).hasMessageContaining("not taken for empty");
    }
}
