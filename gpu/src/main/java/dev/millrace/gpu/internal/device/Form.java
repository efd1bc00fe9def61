package dev.millrace.gpu.internal.device;

import ai.djl.ndarray.NDArray;
import ai.djl.ndarray.NDArrays;
import ai.djl.ndarray.NDList;
import ai.djl.ndarray.NDManager;
import ai.djl.ndarray.types.DataType;
import ai.djl.ndarray.types.Shape;
import ai.djl.pytorch.engine.PtNDArray;
import ai.djl.pytorch.jni.JniUtils;
import dev.millrace.rows.ColumnType;
import dev.millrace.rows.Csr;
import dev.millrace.rows.DataException;
import dev.millrace.rows.ElementType;
import dev.millrace.rows.Packed;
import dev.millrace.rows.Padding;
import dev.millrace.rows.Tensor;
import java.util.Arrays;
import java.util.List;

/** The part of a {@link ColumnCopy} that depends on its kind: what is copied, and what is done to it on the device. */
public sealed interface Form {
    /** Returns the values, then an array for each of {@link #suffixes}, then anything that only {@link #finish} needs. */
    List<HostArray> prepare(Upload upload);

    default List<String> suffixes() {
        return List.of();
    }

    /** Returns the values in their final form. */
    default NDArray finish(Upload upload, List<NDArray> copied) {
        return copied.get(0);
    }

    record Dense() implements Form {
        @Override
        public List<HostArray> prepare(Upload upload) {
            return List.of(upload.dense(upload.column()));
        }
    }

    record Stacked() implements Form {
        @Override
        public List<HostArray> prepare(Upload upload) {
            return List.of(upload.dense(upload.stacked()));
        }
    }

    record Padded(Padding padding) implements Form {
        @Override
        public List<String> suffixes() {
            return List.of("_length", "_mask");
        }

        @Override
        public List<HostArray> prepare(Upload upload) {
            Padding.Padded padded = upload.column().pad(padding);
            return List.of(
                    upload.values(padded.values()),
                    upload.extra("_length", padded.lengths()),
                    upload.extra("_mask", padded.mask()));
        }
    }

    record EndToEnd() implements Form {
        @Override
        public List<String> suffixes() {
            return List.of("_offsets");
        }

        @Override
        public List<HostArray> prepare(Upload upload) {
            Packed packed = upload.column().pack();
            return List.of(upload.values(packed.values()), upload.extra("_offsets", packed.offsets()));
        }
    }

    record Coo() implements Form {
        @Override
        public List<HostArray> prepare(Upload upload) {
            Csr csr = upload.column().toCsr();
            long[] offsets = csr.offsets().toLongArray();
            int entries = csr.values().size();
            long[] places = new long[2 * entries];
            for (int row = 0; row + 1 < offsets.length; row++) {
                Arrays.fill(places, (int) offsets[row], (int) offsets[row + 1], row);
            }
            System.arraycopy(csr.indices().toLongArray(), 0, places, entries, entries);
            return List.of(upload.values(csr.values()), upload.extra("_indices", Tensor.of(places, 2, entries)));
        }

        /** Not through the manager's createCoo, whose result points at buffers that the garbage collector frees. */
        @Override
        public NDArray finish(Upload upload, List<NDArray> copied) {
            Shape shape = new Shape(
                    upload.column().size(), upload.column().denseType().width());
            return JniUtils.createSparseCoo((PtNDArray) copied.get(1), (PtNDArray) copied.get(0), shape);
        }
    }

    record Image(float[] mean, float[] deviation) implements Form {
        @Override
        public List<HostArray> prepare(Upload upload) {
            ColumnType.Dense type = upload.column().denseType();
            if (type.element() != ElementType.UINT8
                    || type.shape().size() != 3
                    || (mean.length > 1 && mean.length != type.shape().get(2))) {
                throw new DataException("An image must be uint8 [height, width, "
                        + (mean.length > 1 ? mean.length : "channels") + "], got " + type + " for " + upload.column());
            }
            return List.of(upload.dense(upload.column()));
        }

        @Override
        public NDArray finish(Upload upload, List<NDArray> copied) {
            try (NDArray bytes = copied.get(0);
                    NDArray planes = bytes.transpose(0, 3, 1, 2);
                    NDArray flat = planes.reshape(-1);
                    NDArray floats = flat.toType(DataType.FLOAT32, false);
                    NDManager constants = bytes.getManager().newSubManager()) {
                // Flattening has laid the planes out in order, which models that call view() need.
                return floats.reshape(planes.getShape())
                        .divi(byChannel(constants, 255))
                        .subi(byChannel(constants, mean))
                        .divi(byChannel(constants, deviation));
            }
        }

        /** Made on the device, since each copy to it would wait for the kernels before. */
        private static NDArray byChannel(NDManager manager, float... values) {
            NDList channels = new NDList();
            for (float value : values) {
                channels.add(manager.full(new Shape(1, 1), value));
            }
            return NDArrays.stack(channels);
        }
    }
}
