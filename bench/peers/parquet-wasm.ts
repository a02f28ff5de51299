import {tableFromIPC} from 'apache-arrow';
import start, {ParquetFile, readParquet} from 'parquet-wasm/esm';

import {type Preparation, digestTable, loadBytes, offer} from './shared.js';

const decode =
  (name: string): Preparation =>
  async (setting) => {
    const [bytes] = await Promise.all([loadBytes(setting, name), start()]);
    return () => digestTable(tableFromIPC(readParquet(bytes, {batchSize: 65_536}).intoIPCStream()));
  };

offer({
  W1:
    ({remote}) =>
    async () => {
      await start();
      const file = await ParquetFile.fromUrl(`${remote}/snappy.parquet`);
      return digestTable(
        tableFromIPC((await file.read({limit: 100, rowGroups: [0]})).intoIPCStream())
      );
    },
  W6: decode('snappy.parquet'),
  W6z: decode('zstd.parquet')
});
