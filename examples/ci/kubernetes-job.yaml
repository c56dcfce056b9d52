# Eight pods play one run. A pod that is started again resumes its shard.
# It needs an image with tripline and your tripline.yaml in its working folder, the secret, and a ReadWriteMany claim.
# When it is done: tripline merge /runs/shard-* --out /runs/whole
apiVersion: batch/v1
kind: Job
metadata:
  name: tripline
spec:
  completionMode: Indexed
  completions: 8
  parallelism: 8
  backoffLimitPerIndex: 3
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: shard
          image: registry.example/tripline:latest
          command: [sh, -c]
          args:
            - |
              shard=$(expr "$JOB_COMPLETION_INDEX" + 1)
              if [ -f "/runs/shard-$shard/run.db" ]; then exec tripline resume "/runs/shard-$shard" --yes; fi
              exec tripline run --seed 7 --shard "$shard/8" --out "/runs/shard-$shard" --yes
          envFrom:
            - secretRef:
                name: tripline-keys
          volumeMounts:
            - name: runs
              mountPath: /runs
      volumes:
        - name: runs
          persistentVolumeClaim:
            claimName: tripline-runs
