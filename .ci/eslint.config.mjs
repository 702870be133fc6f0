import js from '@eslint/js';
import globals from 'globals';

export default [
  { ignores: ['target/', '**/fixtures/'] },
  js.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    rules: {
      'no-unused-vars': ['error', { argsIgnorePattern: '^_' }],
      'no-var': 'error',
      'prefer-const': 'error',
      eqeqeq: ['error', 'smart'],
    },
  },
  { files: ['src/web/assets/*'], languageOptions: { globals: globals.browser } },
];
