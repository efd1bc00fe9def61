package dev.millrace.gpu;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import ai.djl.Device;
import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.NDScope;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import ai.djl.training.GradientCollector;
import dev.millrace.gpu.internal.device.CopyPlan;
import dev.millrace.loaders.DataLoader;
import dev.millrace.loaders.Dataset;
import dev.millrace.loaders.LoaderBuilder;
import dev.millrace.rows.DataException;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.Padding;
import dev.millrace.rows.SparseVector;
import dev.millrace.rows.Tensor;
import java.time.DayOfWeek;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.assertj.core.data.Offset;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Every kind of column, on the CPU. {@link OnGpuTest} runs the same on a GPU. */
class DeviceColumnsTest {
    @AutoClose
    final NDManager manager = NDManager.newBaseManager(device());

    Device device() {
        return Device.cpu();
    }

    DeviceOptions adjust(DeviceOptions options) {
        return options;
    }

    DeviceBatches open(LoaderBuilder<?> loader, DeviceColumn... columns) {
        return DeviceBatches.open(loader.build(), manager, adjust(DeviceOptions.of(columns)));
    }

    /** Returns the rows as one batch that has outlived its loop and a garbage collection. */
    private DeviceBatch batch(List<?> rows, DeviceColumn... columns) {
        try (var batches = open(DataLoader.from(Dataset.of(rows)), columns)) {
            return batches.iterator().next().keep();
        } finally {
            System.gc();
        }
    }

    @Test
    void raggedRows_arePaddedOrPacked() {
        List<List<Integer>> rows = Arrays.asList(List.of(1), List.of(2, 3, 4), null, List.of());
        DeviceBatch padded = batch(
                rows,
                DeviceColumn.padded("value", Padding.with(-1))
                        .as(ElementType.INT32)
                        .masked());
        DeviceBatch packed = batch(rows, DeviceColumn.packed("value"));

        assertThat(padded.get("value").toIntArray()).containsExactly(1, -1, -1, 2, 3, 4, -1, -1, -1, -1, -1, -1);
        assertThat(padded.get("value_length").toLongArray()).containsExactly(1, 3, 0, 0);
        assertThat(padded.get("value_mask").countNonzero().getLong()).isEqualTo(4);
        assertThat(padded.get("value_present").toBooleanArray()).containsExactly(true, true, false, true);
        assertThat(packed.get("value").toLongArray()).containsExactly(1, 2, 3, 4);
        assertThat(packed.get("value_offsets").toLongArray()).containsExactly(0, 1, 4, 4, 4);
        assertThat(batch(List.of(new float[1][2], new float[3][2]), DeviceColumn.packed("value"))
                        .get("value")
                        .getShape())
                .isEqualTo(new Shape(4, 2));
        assertThatThrownBy(() -> batch(List.of(new float[1][2], new float[1][3]), DeviceColumn.packed("value")))
                .hasMessageContainingAll("row 1", "pad them");
    }

    @Test
    void sparseRows_areCooOrDense() {
        SparseVector none = SparseVector.of(3, new int[0], new float[0]);
        List<SparseVector> rows = List.of(
                SparseVector.of(3, new int[] {2, 0}, new float[] {5, 1}),
                none,
                SparseVector.of(3, new int[] {1}, new float[] {7}));
        NDArray coo = batch(rows, DeviceColumn.coo("value")).get("value");

        assertThat(coo.isSparse()).isTrue();
        assertThat(coo.toDense().toFloatArray())
                .containsExactly(1, 0, 5, 0, 0, 0, 0, 7, 0)
                .isEqualTo(batch(rows).get("value").toFloatArray());
        assertThat(batch(List.of(none), DeviceColumn.coo("value"))
                        .get("value")
                        .toDense()
                        .toFloatArray())
                .containsExactly(0, 0, 0);
    }

    record Person(Long age, Float height, DayOfWeek day, Instant seen, String name) {}

    @Test
    void missingValues_becomeNaNAFillOrAMask_andTextStaysOnTheHost() {
        List<Person> rows = List.of(
                new Person(30L, null, DayOfWeek.TUESDAY, Instant.ofEpochSecond(2), "Al"),
                new Person(null, 1.5f, null, null, "Jo"));

        var options = DeviceOptions.of(
                DeviceColumn.stack("features", List.of("age", "height")).missingAs(Float.NaN),
                DeviceColumn.of("day").as(ElementType.INT64).missingAs(-1),
                DeviceColumn.of("seen").in(TimeUnit.MILLISECONDS).masked());

        DeviceBatch batch = batch(rows, CopyPlan.of(options).columns.toArray(DeviceColumn[]::new));
        assertThat(batch.get("features").toFloatArray()).containsExactly(30, Float.NaN, Float.NaN, 1.5f);
        assertThat(batch.get("day").toLongArray()).containsExactly(1, -1);
        assertThat(batch.get("seen").toLongArray()).containsExactly(2000, 0);
        assertThat(batch.get("seen_present").toBooleanArray()).containsExactly(true, false);
        assertThat(batch.rows().column("name").toList()).containsExactly("Al", "Jo");
        assertThat(batch(rows, DeviceColumn.of("age").missingAs(Double.NaN))
                        .get("age")
                        .toDoubleArray())
                .containsExactly(30, Double.NaN);
        assertThatThrownBy(() -> batch(
                        rows, DeviceColumn.of("height").as(ElementType.INT32).missingAs(0)))
                .hasMessageContainingAll("row 1", "1.5");
    }

    @Test
    void aTimestampsUnit_neverChangesUnderTheModel() {
        try (var batches =
                open(DataLoader.from(Dataset.of(List.of(Instant.ofEpochSecond(1), Instant.ofEpochMilli(2500))))
                        .batchSize(1))) {
            Iterator<DeviceBatch> loop = batches.iterator();
            assertThat(loop.next().get("value").toLongArray()).containsExactly(1);
            assertThatThrownBy(() -> loop.next().get("value")).hasMessageContainingAll("row 1", "timestamp[s");
        }
    }

    @Test
    void images_travelAsBytesAndAreNormalisedOnTheDevice() {
        List<Tensor> twoPixels = List.of(Tensor.uint8(new byte[] {0, 51, (byte) 255, (byte) 255, 0, 0}, 1, 2, 3));
        NDArray image = batch(
                        twoPixels, DeviceColumn.image("value", new float[] {0, 0.2f, 1}, new float[] {1, 0.1f, 2}))
                .get("value");

        assertThat(image.getShape()).isEqualTo(new Shape(1, 3, 1, 2));
        assertThat(image.toFloatArray()).containsExactly(new float[] {0, 1, 0, -2, 0, -0.5f}, Offset.offset(1e-6f));
        assertThat(batch(twoPixels).get("value").getDataType()).isEqualTo(DataType.UINT8);
    }

    @ParameterizedTest
    @EnumSource
    void noTypeInAnyForm_abortsTheJvm(ElementType element) {
        List<Tensor> rows = List.of(Tensor.of(new int[] {0, 1}).as(element));
        for (DeviceColumn form : List.of(
                DeviceColumn.of("value"),
                DeviceColumn.packed("value"),
                DeviceColumn.padded("value", Padding.with(0)),
                DeviceColumn.stack("value", List.of("value")))) {
            for (DeviceColumn column : List.of(form, form.as(element))) {
                try (var batches = open(DataLoader.from(Dataset.of(rows)), column)) {
                    assertThat(batches.iterator()
                                    .next()
                                    .get("value")
                                    .toType(DataType.INT64, false)
                                    .toLongArray())
                            .containsExactly(0, 1);
                }
            }
        }
        assertThatThrownBy(() -> batch(List.of(new Object())).get("value")).isInstanceOf(DataException.class);
    }

    @Test
    void gradients_areRightWhileLaterBatchesAreBeingFilled() {
        NDArray weight = manager.ones(new Shape(1));
        weight.setRequiresGradient(true);
        try (var batches = open(DataLoader.from(Dataset.byRow(2000, id -> (float) id))
                .shuffle(1)
                .batchSize(4))) {
            for (DeviceBatch batch : batches) {
                try (GradientCollector gradients = manager.getEngine().newGradientCollector();
                        NDScope temporaries = new NDScope()) {
                    gradients.backward(batch.get("value").mul(weight).sum());
                    assertThat(weight.getGradient().getFloat(0)).isEqualTo((float)
                            Arrays.stream(batch.rows().origins().offsets()).sum());
                    gradients.zeroGradients();
                }
            }
        }
    }

    @Test
    void aKeptBatch_lastsUntilItOrTheManagerIsClosed() {
        DeviceBatch first = batch(List.of(1));
        DeviceBatch second = batch(List.of(2));
        NDArray value = second.get("value");

        first.close();
        assertThatThrownBy(() -> first.get("value")).hasMessageContaining("was freed");
        assertThat(value.getLong(0)).isEqualTo(2);
        manager.close();
        assertThatThrownBy(value::toLongArray).isInstanceOf(IllegalStateException.class);
    }

    @Test
    void severalDevices_eachGetTheirSlice() {
        DataLoader loader =
                DataLoader.from(Dataset.byRow(9, id -> id)).batchSize(7).build();
        try (var batches = DeviceBatches.open(
                loader, manager, adjust(DeviceOptions.DEFAULT.across(device(), device(), device())))) {
            List<String> seen = new ArrayList<>();
            batches.forEach(batch -> batch.slices()
                    .forEach(
                            slice -> seen.add(Arrays.toString(slice.get("value").toLongArray()))));

            assertThat(seen).containsExactly("[0, 1]", "[2, 3]", "[4, 5, 6]", "[7]", "[8]");
        }
    }

    @Test
    void aTimeThatWasMissingAtFirst_stillKeepsOneUnit() {
        List<Instant> times = Arrays.asList(null, Instant.ofEpochSecond(5), Instant.ofEpochMilli(5500));
        try (var batches = open(
                DataLoader.from(Dataset.of(times)).batchSize(1),
                DeviceColumn.of("value").as(ElementType.INT64).missingAs(-1))) {
            var loop = batches.iterator();

            assertThat(loop.next().get("value").toLongArray()).containsExactly(-1);
            assertThat(loop.next().get("value").toLongArray()).containsExactly(5);
            assertThatThrownBy(() -> loop.next().get("value")).hasMessageContaining("row 2");
        }
    }

    @Test
    void aPaddedValueThatDoesNotFit_namesColumnAndBatch() {
        assertThatThrownBy(() -> batch(
                        List.of(List.of(300)),
                        DeviceColumn.padded("value", Padding.with(0)).as(ElementType.INT8)))
                .hasMessageContainingAll("\"value\"", "row 0", "300");
    }
}
