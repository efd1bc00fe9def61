package dev.millrace.gpu.internal.device;

import ai.djl.ndarray.NDManager;
import dev.millrace.gpu.internal.djl.Managers;
import dev.millrace.loaders.Batch;
import dev.millrace.loaders.Preparer;
import dev.millrace.loaders.Run;
import dev.millrace.rows.DataException;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Puts batches on a manager's device, and frees them.
 *
 * <p>Each batch has a manager of its own that is not a child of the user's. A parent closes its children in any order and
 * without locking, which would free a tensor while a worker writes to it. The user's manager gets one hook instead, which
 * stops the workers first.
 */
public final class DevicePreparer implements Preparer<BatchOnDevice> {
    private final NDManager manager;
    private final String hookId = NDManager.nextUid();
    public final Set<BatchOnDevice> live = ConcurrentHashMap.newKeySet();
    final Map<String, Upload.Type> typesAskedFor = new ConcurrentHashMap<>();
    final CopyPlan options;
    final Copier copier;
    final Run run;
    public final RowShapes shapes = new RowShapes();
    public volatile boolean watchesExtremes;
    private volatile boolean closing;

    DevicePreparer(NDManager manager, Run run, CopyPlan options, Copier copier) {
        this.manager = manager;
        this.run = run;
        this.options = options;
        this.copier = copier;
        manager.attachUncappedInternal(hookId, () -> {
            try (copier;
                    run) {
                closing = true;
            } finally {
                live.forEach(this::free);
            }
        });
    }

    @Override
    public BatchOnDevice prepare(Batch batch) {
        NDManager own = Managers.unlisted(manager.getEngine(), manager.getDevice());
        try {
            BatchOnDevice staged = new BatchOnDevice(this, batch, batch.rows(), own, null);
            try {
                staged.fill();
            } catch (DataException e) {
                staged.clear(); // Screening meets it again, in order and on the loop's thread.
            }
            live.add(staged);
            return staged;
        } catch (RuntimeException | Error e) {
            own.close();
            throw e;
        }
    }

    @Override
    public long bytes(BatchOnDevice batch) {
        return batch.bytes();
    }

    @Override
    public void release(BatchOnDevice batch) {
        if (!batch.kept) {
            free(batch);
        }
    }

    void free(BatchOnDevice batch) {
        if (live.remove(batch)) {
            batch.manager().close();
        }
        if (closing) {
            detachWhenIdle();
        }
    }

    /** Takes the hook off the user's manager, unless a batch is left for it to free. */
    void detachWhenIdle() {
        closing = true;
        if (live.isEmpty()) {
            manager.detachInternal(hookId);
        }
    }
}
