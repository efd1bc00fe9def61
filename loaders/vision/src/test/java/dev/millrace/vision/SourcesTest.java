package dev.millrace.vision;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import dev.millrace.loaders.LoaderBuilder;
import dev.millrace.loaders.LoaderState;
import dev.millrace.loaders.Loaders;
import dev.millrace.loaders.Run;
import dev.millrace.rows.Row;
import dev.millrace.rows.Rows;
import dev.millrace.rows.Tensor;
import dev.millrace.rows.internal.collate.Collator;
import dev.millrace.sampling.Stage;
import dev.millrace.sampling.Topology;
import dev.millrace.streams.BadRecords;
import dev.millrace.streams.SourceException;
import dev.millrace.streams.Window;
import java.awt.image.BufferedImage;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.BiFunction;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.StreamSupport;
import javax.imageio.ImageIO;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SourcesTest {
    private static final byte[] PHOTO = Samples.FILES.get("coffee/original");

    @TempDir
    Path folder;

    private void write(byte[] bytes, String... names) throws IOException {
        for (String name : names) {
            Files.createDirectories(folder.resolve(name).getParent());
            Files.write(folder.resolve(name), bytes);
        }
    }

    private static List<Row> rows(Run opened) {
        try (Run run = opened) {
            return StreamSupport.stream(run.spliterator(), false)
                    .flatMap(batch -> batch.rows().stream())
                    .toList();
        }
    }

    private static List<Row> rows(LoaderBuilder<?> loader) {
        return rows(loader.build().open());
    }

    @Test
    void classes_areSorted_leaveOutHiddenNames_andCanBeReused() throws IOException {
        write(
                PHOTO,
                "train/dog/a.JPG",
                "train/cat/deep/é b.png",
                "train/cat/._a.jpg",
                "train/.ipynb_checkpoints/a.png",
                "train/cat/.old/a.png",
                "train/cat/notes.txt",
                "val/dog/a.jpeg");
        ImageFolder training = ImageFolder.of(folder.resolve("train"));

        assertThat(training.classes()).containsExactly("cat", "dog");
        assertThat(rows(DataLoader.from(training).map(ImagePipeline.of())))
                .map(row -> row.schema() + " " + row.get("label"))
                .containsExactly("image: uint8[36,48,3], label: int64 0", "image: uint8[36,48,3], label: int64 1");
        assertThat(ImageFolder.of(folder.resolve("val"), training.classes()).labels())
                .containsExactly(1);
        assertThatThrownBy(() -> ImageFolder.of(folder.resolve("train"), List.of("dog")))
                .hasMessageContaining("\"cat\"");
    }

    @Test
    void aCorruptImage_followsThePolicyAndNamesItsFile() throws IOException {
        write(PHOTO, "cat/a.png");
        write(Arrays.copyOf(PHOTO, 300), "cat/b.png");
        var loader = DataLoader.from(ImageFolder.of(folder)).map(ImagePipeline.of());

        assertThatThrownBy(() -> rows(loader))
                .hasMessageContainingAll(folder.resolve("cat/b.png").toString(), "cut short");
        assertThat(rows(loader.badRecords(BadRecords.skip(1)))).hasSize(1);
    }

    @Test
    void augmentation_dependsOnlyOnSeedEpochAndRow() {
        var pipeline = ImagePipeline.of(
                        Images.randomResizedCrop(8),
                        Images.randomColorAdjust().brightness(0.4).hue(0.1),
                        Images.toTensor())
                .image("value");
        IntFunction<DataLoader> loader =
                threads -> DataLoader.from(Dataset.ofColumns(Map.of("value", Collections.nCopies(12, PHOTO))))
                        .augment(5, pipeline)
                        .batchSize(4)
                        .parallelism(threads)
                        .build();
        List<Row> first = rows(loader.apply(1).open());
        LoaderState state;
        try (Run run = loader.apply(4).open()) {
            state = run.iterator().next().stateAfter();
        }

        assertThat(first)
                .doesNotHaveDuplicates()
                .isEqualTo(rows(loader.apply(4).open()))
                .doesNotContainAnyElementsOf(rows(loader.apply(1).open(1)));
        assertThat(rows(loader.apply(2).open(state))).isEqualTo(first.subList(4, 12));
        assertThat(rows(Loaders.forRank(loader.apply(2), new Topology(1, 6), Stage.TRAIN)
                        .open()))
                .containsExactly(first.get(1), first.get(7));
        assertThatThrownBy(() -> pipeline.apply(PHOTO)).hasMessageContaining("augment(seed");
    }

    record Labelled(byte[] image, float[][] boxes, byte[] mask, String label) {}

    @Test
    void boxesAndMasks_areColumns_andShowOnTheContactSheet() throws IOException {
        var row = new Labelled(
                Samples.FILES.get("grey.png"), new float[][] {{0, 0, 1, 1}}, Samples.FILES.get("grey.png"), "dark");
        var pipeline =
                ImagePipeline.of(Images.randomHorizontalFlip(1)).boxes("boxes").masks("mask");
        Rows rows = Collator.standard()
                .toRows(rows(DataLoader.from(Dataset.of(List.of(row))).map(pipeline)));

        assertThat(rows.column("boxes").toFloatArray()).containsExactly(3, 0, 4, 1);
        assertThat(rows.column("mask").toLongArray()).containsExactly(255, 128, 39, 0);
        BufferedImage sheet =
                ImageIO.read(new ByteArrayInputStream(ContactSheet.of(rows).toPng()));
        assertThat(List.of(sheet.getRGB(60, 140), sheet.getRGB(120, 140), sheet.getRGB(140, 140)))
                .containsExactly(0xFF808080, 0xFF00FF3C, 0xFF000000);
        assertThat(sheet.getRGB(0, 160, 40, 20, null, 0, 40))
                .contains(0xFFFFFFFF)
                .satisfies(caption ->
                        assertThat(Arrays.stream(caption).distinct().count()).isGreaterThan(2));
        assertThat(rows(DataLoader.from(Dataset.of(List.of(PHOTO)))
                        .flatMap(ImagePipeline.of().crops(Images.fiveCrop(9), Images.toTensor()))))
                .hasSize(5);
    }

    private static byte[] tar(String... members) throws IOException {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (TarArchiveOutputStream tar = new TarArchiveOutputStream(bytes)) {
            for (String member : members) {
                byte[] content = member.endsWith("cls") ? "7\n".getBytes(StandardCharsets.UTF_8) : PHOTO;
                TarArchiveEntry entry = new TarArchiveEntry(member);
                entry.setSize(content.length);
                tar.putArchiveEntry(entry);
                tar.write(content);
                tar.closeArchiveEntry();
            }
        }
        return bytes.toByteArray();
    }

    @Test
    void tarMembers_makeWholeSamplesOrAnError() throws IOException {
        write(
                tar("v1.2/x.seg.png", "./b.cls", "v1.2/._x.cls", "half.cls", "b.seg.PNG", "b.other", "v1.2/x.cls"),
                "a.tar");
        var loader = DataLoader.from(TarShards.of(List.of(folder.resolve("a.tar")), "seg.png", "cls"))
                .map(ImagePipeline.of().image("seg.png"));

        assertThatThrownBy(() -> rows(loader)).hasMessageContainingAll("a.tar", "half", "only [cls]");
        assertThat(rows(loader.badRecords(BadRecords.skip(1))))
                .map(row -> row.get("key") + " " + row.get("cls") + " "
                        + row.getTensor("seg.png").size())
                .containsExactly("b 7 5184", "v1.2/x 7 5184");
        write(Arrays.copyOf(tar("a.cls", "a.seg.png"), 2000), "a.tar");
        assertThatThrownBy(() -> rows(loader))
                .isInstanceOf(SourceException.class)
                .hasMessageContaining("a.tar");
    }

    @Test
    void aShardOfAnotherFileSystem_isReadFromThere() throws IOException {
        try (var zip = FileSystems.newFileSystem(folder.resolve("all.zip"), Map.of("create", true))) {
            Path shard = Files.write(zip.getPath("a.tar"), tar("a.cls"));

            assertThat(rows(DataLoader.from(TarShards.of(List.of(shard), "cls"))))
                    .map(row -> row.get("key"))
                    .containsExactly("a");
        }
    }

    @Test
    void aShardThatIsCutDamagedOrRewritten_isRefused() throws IOException {
        byte[] whole = tar(IntStream.range(0, 200).mapToObj(i -> i + ".cls").toArray(String[]::new));
        ByteArrayOutputStream zipped = new ByteArrayOutputStream();
        try (var gzip = new java.util.zip.GZIPOutputStream(zipped)) {
            gzip.write(whole);
        }
        byte[] wrongChecksum = zipped.toByteArray();
        wrongChecksum[wrongChecksum.length - 6] ^= 1;
        byte[] twoInOne =
                ByteBuffer.allocate(2 * whole.length).put(whole).put(whole).array();
        BiFunction<String, byte[], DataLoader> shard = (name, bytes) -> DataLoader.from(
                        TarShards.of(List.of(name), unused -> new ByteArrayInputStream(bytes), "cls"))
                .build();

        assertThat(rows(shard.apply("a.tgz", zipped.toByteArray()).open())).hasSize(200);
        assertThat(rows(shard.apply("packed.tar", zipped.toByteArray()).open())).hasSize(200);
        assertThat(rows(shard.apply("unpacked.tar.gz", whole).open())).hasSize(200);
        assertThatThrownBy(() -> rows(shard.apply("a.tgz", wrongChecksum).open()))
                .hasMessageContaining("Corrupt GZIP trailer");
        assertThatThrownBy(() -> rows(shard.apply("a", twoInOne).open())).hasMessageContaining("several archives");
        for (int length : new int[] {40 * 1024, 40 * 1024 + 200, whole.length}) {
            byte[] cut = Arrays.copyOf(Arrays.copyOf(whole, 40 * 1024), length);
            assertThatThrownBy(() -> rows(shard.apply("a", cut).open())).hasMessageContaining("cut short");
        }

        Supplier<DataLoader> file = () -> DataLoader.from(TarShards.of(List.of(folder.resolve("a.tar")), "cls"))
                .build();
        write(whole, "a.tar");
        try (Run run = file.get().open()) {
            LoaderState state = run.iterator().next().stateAfter();
            write(tar("a.cls"), "a.tar");
            assertThatThrownBy(() -> file.get().open(state)).hasMessageContaining("other data");
        }
    }

    @Test
    void thumbnailsAreLeftOut_andSplitsAreNotTakenForClasses() throws IOException {
        write(
                PHOTO,
                "train/cat/a.jpg",
                "train/cat/@eaDir/a.jpg/thumb.jpg",
                "train/cat/__MACOSX/a.jpg",
                "val/cat/a.jpg");

        assertThat(ImageFolder.of(folder.resolve("train")).size()).isEqualTo(1);
        assertThatThrownBy(() -> ImageFolder.of(folder)).hasMessageContaining("holds the splits [train, val]");
    }

    @Test
    void shardsFromAnOpener_goToRanks_andResume() {
        AtomicInteger open = new AtomicInteger();
        TarShards shards = TarShards.of(
                List.of("a", "b", "c"),
                name -> {
                    open.incrementAndGet();
                    return new ByteArrayInputStream(tar(IntStream.range(0, 70)
                            .mapToObj(i -> name + i + ".cls")
                            .toArray(String[]::new))) {
                        @Override
                        public void close() {
                            open.decrementAndGet();
                        }
                    };
                },
                "cls");
        DataLoader loader = DataLoader.from(shards)
                .shuffle(1, Window.ofRows(50))
                .batchSize(80)
                .build();
        List<Row> all = rows(loader.open());
        LoaderState state;
        try (Run run = loader.open()) {
            state = run.iterator().next().stateAfter();
        }

        assertThat(all)
                .hasSize(210)
                .doesNotHaveDuplicates()
                .endsWith(rows(loader.open(state)).toArray(Row[]::new));
        assertThat(rows(loader.open(state))).hasSize(130);
        assertThat(rows(Loaders.forRank(loader, new Topology(1, 2), Stage.TRAIN).open()))
                .hasSize(70)
                .allMatch(row -> row.getString("key").startsWith("b"));
        assertThatThrownBy(Loaders.forRank(loader, new Topology(0, 5), Stage.TRAIN)::open)
                .hasMessageContaining("dealingRows()");
        assertThat(rows(Loaders.forRank(DataLoader.from(shards.dealingRows()).build(), new Topology(4, 5), Stage.TRAIN)
                        .open()))
                .hasSize(42);
        await().until(() -> open.get() == 0);
    }

    @Test
    void aPictureUnderAnotherExtension_isABadRecord_andOtherMembersAreNot() throws IOException {
        write(tar("README.md", "a.png", "a.jpg", "b.jpeg", "c.jpg", "c.png", "d.v2.jpg"), "a.tar");
        List<String> bad = new ArrayList<>();
        var loader = DataLoader.from(TarShards.of(List.of(folder.resolve("a.tar")), "jpg"))
                .badRecords(BadRecords.handle(record -> bad.add(record.cause().problem())));

        assertThat(rows(loader)).map(row -> row.get("key")).containsExactly("a", "c");
        assertThat(bad)
                .map(problem -> problem.substring(0, 22))
                .containsExactly("b: the sample has none", "d: the sample has none");
    }

    @Test
    void aLongCaption_goesOnInFurtherLines() throws IOException {
        List<Integer> heights = new ArrayList<>();
        for (String label : List.of("cat", "a tabby cat that is asleep on a windowsill", "x".repeat(100_000))) {
            Rows rows = Rows.of(Map.of("image", Tensor.uint8(new byte[12], 1, 2, 2, 3), "label", List.of(label)));
            heights.add(
                    ImageIO.read(new ByteArrayInputStream(ContactSheet.of(rows).toPng()))
                            .getHeight());
        }

        assertThat(heights).containsExactly(180, 180 + 14, 180 + 7 * 14);
    }
}
